// Command frazil runs Flink SQL from Kafka and files into Apache Iceberg tables, exactly once.
package main

import (
	"os"

	"github.com/frazil-dev/frazil/cli"
)

func main() { os.Exit(cli.Main()) }
