package monorepo_test

import (
	"path/filepath"
	"strings"
	"testing"

	"github.com/oc-runtime/oc/internal/monorepo"
	"github.com/oc-runtime/oc/internal/testkit"
)

type files = map[string]string

func TestAMemberFindsItsRoot(t *testing.T) {
	for name, c := range map[string]struct {
		files  files
		member bool
	}{
		"a list":              {files{"package.json": `{"workspaces": ["./apps/*/"]}`}, true},
		"Yarn's object":       {files{"package.json": "\uFEFF" + `{"workspaces": {"packages": ["**"], "nohoist": ["x"]}}`}, true},
		"pnpm's file":         {files{"pnpm-workspace.yaml": "packages:\r\n  - 'apps/{bot,web}'\r\n"}, true},
		"pnpm's file counts":  {files{"pnpm-workspace.yaml": "packages: [lib]", "package.json": `{"workspaces": ["apps/*"]}`}, false},
		"taken out":           {files{"package.json": `{"workspaces": ["apps/*", "!apps/bot"]}`}, false},
		"not listed":          {files{"package.json": `{"workspaces": ["*"]}`}, false},
		"its own lockfile":    {files{"package.json": `{"workspaces": ["apps/*"]}`, "apps/bot/package-lock.json": ""}, false},
		"a member's member":   {files{"package.json": `{"workspaces": ["apps"]}`, "apps/package.json": `{"workspaces": ["*"]}`}, true},
		"a damaged neighbour": {files{"package.json": `{"workspaces": ["apps/*"]}`, "apps/package.json": "{"}, true},
	} {
		root := t.TempDir()
		c.files["apps/bot/package.json"] = "{}"
		testkit.WriteFiles(t, root, c.files)
		if got := monorepo.NodeRoot(filepath.Join(root, "apps/bot")); (got == root) != c.member {
			t.Errorf("%s: the root is %s of %s", name, got, root)
		}
	}
}

func TestThePackageManagerIsFound(t *testing.T) {
	for want, found := range map[string]files{
		"npm":        {"npm-shrinkwrap.json": "", "yarn.lock": ""},
		"pnpm":       {"package.json": `{"packageManager": "pnpm@10.0.0+sha512.0"}`, "package-lock.json": ""},
		"yarn":       {"yarn.lock": "# yarn lockfile v1\n", ".yarnrc.yml": ""},
		"yarn berry": {"package.json": `{"packageManager": "yarn@4.0.0"}`},
		"":           {"package.json": `{"packageManager": "bun@1.0.0"}`},
	} {
		root := t.TempDir()
		testkit.WriteFiles(t, root, found)
		got := monorepo.NodeManager(root)
		if monorepo.IsBerry(root) {
			got += " berry"
		}
		if got != want {
			t.Errorf("%v: got %q, want %q", found, got, want)
		}
	}
}

func TestUsesComeInTheOrderToBuildThem(t *testing.T) {
	root := t.TempDir()
	testkit.WriteFiles(t, root, files{
		"package.json": `{"workspaces": ["packages/**"]}`,
		"packages/bot/package.json": `{"name": "bot", "devDependencies": {"tools": "*"},
			"dependencies": {"a": "^1.0.0", "alias": "workspace:b@*", "old": "^1.0.0", "vendored": "file:../../vendor", "packed": "file:x.tgz", "inner": "*"}}`,
		"packages/bot/x.tgz":                           "",
		"packages/bot/node_modules/inner/package.json": `{"name": "inner"}`,
		"packages/a/package.json":                      `{"name": "a", "version": "1.2.0", "peerDependencies": {"b": "*"}}`,
		"packages/b/package.json":                      `{"name": "b", "dependencies": {"a": "workspace:^"}}`,
		"packages/old/package.json":                    `{"name": "old", "version": "2.0.0"}`,
		"packages/tools/package.json":                  `{"name": "tools"}`,
		"vendor/package.json":                          `{"name": "vendored"}`,
	})
	workspace, err := monorepo.ReadWorkspace(root)
	if err != nil {
		t.Fatal(err)
	}
	var got []string
	for _, use := range workspace.Uses(filepath.Join(root, "packages/bot")) {
		got = append(got, use.Dir[len(root)+1:])
	}
	if want := "packages/b packages/a vendor"; strings.Join(got, " ") != want {
		t.Errorf("got %v, want %s", got, want)
	}
}
