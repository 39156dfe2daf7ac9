"""Copies the paid orders from inbox/ to lake/orders. The checkpoint and the sink's own log make that exactly-once."""
from pyspark.sql import SparkSession

spark = (
    SparkSession.builder.master("local[1]")
    .config("spark.driver.host", "127.0.0.1")
    .config("spark.driver.bindAddress", "127.0.0.1")
    .config("spark.ui.enabled", "false")
    .getOrCreate()
)
orders = spark.readStream.schema("order_id STRING, status STRING, cents LONG").json("inbox")
query = (
    orders.where("status = 'paid'")
    .writeStream.format("parquet")
    .option("checkpointLocation", "checkpoint")
    .trigger(availableNow=True)
    .start("lake/orders")
)
query.awaitTermination()
spark.stop()
