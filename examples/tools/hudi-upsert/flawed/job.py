"""Writes the delivered parcels to a Hudi table. An insert does not look for the key."""
import os

from pyspark.sql import SparkSession

spark = (SparkSession.builder.master("local[1]").config("spark.ui.enabled", "false")
         .config("spark.driver.extraClassPath", os.environ["HUDI_JARS"] + "/*")
         .config("spark.serializer", "org.apache.spark.serializer.KryoSerializer").getOrCreate())
parcels = spark.read.schema("parcel STRING, depot STRING, grams LONG").csv("parcels.csv", header=True)
parcels.write.format("hudi").mode("append").options(**{
    "hoodie.table.name": "parcels",
    "hoodie.datasource.write.recordkey.field": "parcel",
    "hoodie.datasource.write.precombine.field": "grams",
    "hoodie.datasource.write.operation": "insert",
    "hoodie.metadata.enable": "false",
    "hoodie.embed.timeline.server": "false",
}).save(os.path.abspath("lake/parcels"))
spark.stop()
