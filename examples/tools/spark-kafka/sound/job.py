"""Merges each batch of a topic into a table by its key, so a batch that comes again changes nothing."""
import os
import sqlite3
from contextlib import closing

from pyspark.sql import DataFrame, SparkSession
from pyspark.sql.functions import col, from_json


def store(batch: DataFrame, _: int) -> None:
    with closing(sqlite3.connect("shop.db")) as db, db:
        db.executemany("INSERT OR REPLACE INTO orders VALUES (?, ?)", batch.collect())


# The UI's fixed port would make trials run one at a time.
spark = (SparkSession.builder.master("local[1]").config("spark.ui.enabled", "false")
         .config("spark.driver.extraClassPath", os.environ["SPARK_JARS"] + "/*").getOrCreate())
messages = (spark.readStream.format("kafka").option("kafka.bootstrap.servers", os.environ["KAFKA_BOOTSTRAP_SERVERS"])
            .option("subscribe", "orders").option("startingOffsets", "earliest").load())
orders = messages.select(from_json(col("value").cast("string"), "order_id STRING, cents LONG").alias("o")).select("o.*")
stream = orders.writeStream.option("checkpointLocation", "checkpoint").trigger(availableNow=True)
stream.foreachBatch(store).start().awaitTermination()
spark.stop()
