"""Writes a day's orders to that day's partition."""
from pyspark.sql import SparkSession

# The UI's fixed port would make trials run one at a time.
spark = SparkSession.builder.master("local[1]").config("spark.ui.enabled", "false").getOrCreate()
orders = spark.read.schema("order_id STRING, day STRING, cents LONG").csv("orders.csv", header=True)
orders.write.partitionBy("day").mode("overwrite").option("partitionOverwriteMode", "dynamic").parquet("lake/orders")
spark.stop()
