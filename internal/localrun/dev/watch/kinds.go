package watch

import (
	"path"
	"slices"
	"strings"
)

// isForeignFolder is true of folders that hold nothing that the brain is built from by hand.
func isForeignFolder(name string) bool {
	return strings.HasPrefix(name, ".") || slices.Contains([]string{"node_modules", "__pycache__", "venv", "vendor", "target", "scenarios"}, name)
}

// isLitter is true of what editors, logs and databases leave beside source.
func isLitter(name string) bool {
	const vimWriteTest = "4913"
	return strings.HasPrefix(name, ".") && !isDotenv(name) || strings.HasPrefix(name, "#") || strings.HasSuffix(name, "~") ||
		name == vimWriteTest || name == "runtime.lock" || hasExtension(name,
		"log out tmp bak swp swo swx pid pyc tsbuildinfo jsonl ndjson db db-wal db-shm sqlite sqlite-wal sqlite-shm")
}

// isDotenv is true of .env, .env.local and prod.env, which a brain reads as it starts.
func isDotenv(name string) bool {
	return strings.HasPrefix(path.Base(name), ".env.") || path.Ext(name) == ".env"
}

// isSource is true of files that a person is far likelier to write than a program.
func isSource(name string) bool {
	return slices.Contains([]string{"package.json", "package-lock.json", "tsconfig.json", "requirements.txt", "Makefile"}, path.Base(name)) ||
		isDotenv(name) || hasExtension(name, "ts mts cts tsx js mjs cjs jsx go mod py rs rb php pl lua sh java kt cs c h cc cpp ex exs swift zig md yaml yml toml")
}

func inOutputFolder(name string) bool {
	return slices.ContainsFunc(strings.Split(path.Dir(name), "/"), func(folder string) bool {
		return slices.Contains([]string{"dist", "build", "out", "bin", "obj"}, folder)
	})
}

func hasExtension(name, extensions string) bool {
	return slices.Contains(strings.Fields(extensions), strings.TrimPrefix(path.Ext(name), "."))
}
