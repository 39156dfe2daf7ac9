CREATE TABLE parcels (parcel text PRIMARY KEY, status text, version int);
