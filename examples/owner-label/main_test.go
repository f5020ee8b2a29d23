package main

import (
	"context"
	"fmt"
	"os"
)

func Example() {
	args := []string{"check", "--config", "workflow.yaml", "manifests.yaml"}
	fmt.Println("exit", program().Run(context.Background(), args, os.Stdin, os.Stdout, os.Stdout))
	// Output:
	// manifests.yaml:1: ConfigMap prices: admitted
	//   add /metadata/labels/tier "standard"
	// manifests.yaml:8: Deployment web: admitted
	// manifests.yaml:8: Deployment web, its pods: denied: require_label: add the label owner
	//   add /metadata/labels/tier "standard"
	// 2 admitted, 1 denied
	// exit 1
}
