CREATE TABLE parcels (parcel VARCHAR(16) PRIMARY KEY, depot VARCHAR(16), grams INT);
