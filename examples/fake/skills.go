package main

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"strings"
)

// listSkills tells the model of the agent's skills. Their folder may not exist.
func listSkills() (string, error) {
	dir := os.Getenv("OC_SKILLS_DIR")
	skills, _ := os.ReadDir(dir) // with no folder, there are none
	var listing strings.Builder
	for _, skill := range skills {
		path := filepath.Join(dir, skill.Name(), "SKILL.md")
		content, err := os.ReadFile(path)
		if err != nil {
			return "", err
		}
		// The model reads YAML, so the front matter goes as it is.
		frontMatter, _, _ := strings.Cut(string(content), "\n---")
		fmt.Fprintf(&listing, "\n\nWhen this skill fits the task, read %s and follow it.\n%s\n---", path, frontMatter)
	}
	return listing.String(), nil
}

// skillPath reports whether a call reads a skill's file. Those are in this box, and not in hands.
func skillPath(tool string, arguments any) (string, bool) {
	var read struct{ Path string }
	encoded, err := json.Marshal(arguments)
	if tool != "read" || err != nil || json.Unmarshal(encoded, &read) != nil {
		return "", false
	}
	dir, path := os.Getenv("OC_SKILLS_DIR"), filepath.Clean(read.Path)
	return path, dir != "" && strings.HasPrefix(path, dir+"/")
}
