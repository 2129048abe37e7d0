package project_test

import (
	"path/filepath"
	"testing"

	"github.com/oc-runtime/oc/internal/project"
	"github.com/oc-runtime/oc/internal/testkit"
)

func TestPythonBaseSuitsTheProject(t *testing.T) {
	for want, files := range map[string]map[string]string{
		"3.13": {"member/pyproject.toml": "project.requires-python = '>=3.9'"},
		"3.14": {"pyproject.toml": "project.requires-python = '>=3.14'"},
		"3.11": {"member/pyproject.toml": "project.requires-python = '>=3.9,<3.12'"},
		"3.12": {".python-version": "3.9", "member/.python-version": "# ours\r\n3.12.4\r\n"},
		"3.10": {".python-version": "cpython@3.10"},
	} {
		root := t.TempDir()
		testkit.WriteFiles(t, root, files)
		if got := project.PythonBase(filepath.Join(root, "member"), root); got != "python:"+want+"-slim" {
			t.Errorf("%v: got %s, want %s", files, got, want)
		}
	}
}
