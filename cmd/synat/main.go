// Synat mines attack trees from security discussions and ranks vulnerabilities.
package main

import "synat/internal/cli"

func main() { cli.Main() }
