"""Copies the paid orders to lake/orders. A batch that is not yet in the checkpoint is appended again."""
from pyspark.sql import SparkSession

# The UI's fixed port would make trials run one at a time.
spark = SparkSession.builder.master("local[1]").config("spark.ui.enabled", "false").getOrCreate()
orders = spark.readStream.schema("order_id STRING, status STRING, cents LONG").json("inbox").where("status = 'paid'")
stream = orders.writeStream.option("checkpointLocation", "checkpoint").trigger(availableNow=True)
stream.foreachBatch(lambda batch, _: batch.write.mode("append").parquet("lake/orders")).start().awaitTermination()
spark.stop()
