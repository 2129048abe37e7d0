// Package examples holds the starters that `oc runtime init` copies.
package examples

import "embed"

// Starters has a folder for each starter. Files are named one by one, so that
// what running a starter in place leaves behind never gets into oc.
//
//go:embed */runtime.yaml */README.md */.gitignore */.ocignore */scenarios/*.yaml */scenarios/greeting/*.txt
//go:embed fake/*.go codex/models.json
//go:embed */package.json */package-lock.json */tsconfig.json */src/*.ts
//go:embed python/pyproject.toml python/src/*.py
var Starters embed.FS
