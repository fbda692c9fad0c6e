"""For `spark-submit`: declares a view, runs a query, and writes its few rows as CSV."""

import csv
import sys

from pyspark.sql import SparkSession

if __name__ == "__main__":
    view, query, path = sys.argv[1:]
    with SparkSession.builder.getOrCreate() as spark, open(path, "w", newline="") as file:
        spark.sql(view)
        answer = spark.sql(query)
        csv.writer(file).writerows([answer.columns, *answer.collect()])
