"""One row per customer, with the features that the churn model is trained on."""

from pyspark.sql import SparkSession
from pyspark.sql import functions as F

spark = SparkSession.builder.appName("churn_features").getOrCreate()

users = spark.table("analytics.dim_users").select("user_id", "signup_date", "signup_channel", "region")

orders = (
    spark.table("analytics.fct_orders")
    .where(F.col("status") != "returned")
    .groupBy("user_id")
    .agg(
        F.count("order_id").alias("order_count"),
        F.sum("amount").alias("total_spent"),
        F.max("order_date").alias("last_order_date"),
    )
)

features = users.join(orders, "user_id", "left").select(
    "user_id",
    "signup_channel",
    "region",
    F.datediff(F.current_date(), "signup_date").alias("tenure_days"),
    F.datediff(F.current_date(), "last_order_date").alias("days_since_last_order"),
    F.coalesce("order_count", F.lit(0)).alias("order_count"),
    "total_spent",
)

features.write.mode("overwrite").saveAsTable("ml.churn_features")
spark.stop()
