// Command serve runs the test brain, with the quirks that $QUIRKS names.
package main

import (
	"log"
	"os"

	"github.com/oc-runtime/oc/internal/testkit/testbrain"
)

func main() { log.Fatal(testbrain.Serve(os.Getenv("QUIRKS"))) }
