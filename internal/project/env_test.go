package project

import (
	"maps"
	"path/filepath"
	"strings"
	"testing"

	"github.com/oc-runtime/oc/internal/problem"
	"github.com/oc-runtime/oc/internal/testkit"
)

func envFile(t *testing.T, text string) []string {
	dir := t.TempDir()
	testkit.WriteFiles(t, dir, map[string]string{"vars.env": text})
	return []string{filepath.Join(dir, "vars.env")}
}

func TestEnvFileAsPeopleSaveIt(t *testing.T) {
	text, want := "FIRST=1\n\n  # a comment with a \" and A=b\n", map[string]string{"FIRST": "1"}
	for _, c := range []struct{ line, name, value string }{
		{"export\tEXPORTED=yes", "EXPORTED", "yes"},
		{"export=1", "export", "1"},
		{"  SPACED = two words \t# why", "SPACED", "two words"},
		{"EMPTY= # later", "EMPTY", ""},
		{"HASH=#pa#ss==", "HASH", "#pa#ss=="},
		{"CITY=Bogotá # comment", "CITY", "Bogotá"},
		{"NAME=O'Brien", "NAME", "O'Brien"},
		{`JSON={"a": "b\n"}`, "JSON", `{"a": "b\n"}`},
		{`SINGLE='a\n # "$B"' # it's so`, "SINGLE", `a\n # "$B"`},
		{`DOUBLE="a\n\t\"\\n\$ # ${B}"`, "DOUBLE", "a\n\t\"\\n$ # ${B}"},
		{`FOLDER="C:\Users\me"`, "FOLDER", `C:\Users\me`},
		{"PEM=\"-----BEGIN\nabc=\n\n# d\n-----END\"", "PEM", "-----BEGIN\nabc=\n\n# d\n-----END"},
		{"TWICE=1\nTWICE=''", "TWICE", ""},
	} {
		text, want[c.name] = text+c.line+"\n", c.value
	}
	for how, saved := range testkit.AsSaved(strings.TrimSuffix(text, "\n")) {
		if got, err := RunEnv(envFile(t, saved), nil, nil); err != nil || !maps.Equal(got, want) {
			t.Errorf("%s: got %q, %v\nwant %q", how, got, err, want)
		}
	}
}

func TestLaterVariablesCountOverEarlierOnes(t *testing.T) {
	largest := strings.Repeat("x", maxEnvValueBytes)
	files := append(envFile(t, "A=1\nB=1\nC=1\nD=1\nE=1"), envFile(t, "B="+largest+"\nC=2")...)
	got, err := RunEnv(files, []string{"C=3", `C="a=b" # c`, "D", "E="}, []string{"A=own", "D=own"})
	if want := map[string]string{"A": "1", "B": largest, "C": `"a=b" # c`, "D": "own", "E": ""}; err != nil || !maps.Equal(got, want) {
		t.Errorf("got %.20q, %v", got, err)
	}
}

func TestEnvMistakesAreNamedWithoutTheirValue(t *testing.T) {
	for _, c := range []struct{ file, flag, want string }{
		{file: "A='1\n2'\n\nS3CR3T", want: "vars.env:4: this line is not KEY=VALUE"},
		{file: "PEM=-----BEGIN\nS3CR3T/x==", want: "vars.env:2: this line is not KEY=VALUE"},
		{file: "TOKEN: S3CR3T=", want: "vars.env:1: this line is not"},
		{file: "A=\"S3CR3T\nB=\"2\"", want: "vars.env:1: the quotes around the value of A"},
		{file: "A='S3CR3T's'", want: "the quotes around the value of A"},
		{file: "A=S3CR3T" + strings.Repeat("x", maxEnvValueBytes-5), want: "A is larger than the limit of 64 KB"},
		{file: strings.Repeat("A=S3CR3T\n", maxEnvFileBytes/9+1), want: "larger than the limit of 1 MB"},
		{file: "A=S3CR3T\xe9", want: "not UTF-8"},
		{file: "A=S3CR3T\x00", want: "NUL"},
		{file: "#\nOPENAI_API_KEY=S3CR3T", want: "vars.env:2: cannot set OPENAI_API_KEY"},
		{flag: "https_proxy=S3CR3T", want: "--env cannot set https_proxy"},
		{flag: "HOME", want: "--env cannot set HOME"},
		{flag: "=S3CR3T", want: "does not start with a variable's name"},
		{flag: "sk-S3CR3T", want: "does not start with a variable's name"},
		{flag: "ghp_S3CR3T", want: "names no variable that is set"},
		{flag: "AKIAS3CR3T", want: "names no variable that is set"},
		{flag: "UNSET", want: "--env UNSET has no value"},
		{flag: "EMPTY", want: "--env EMPTY has no value"},
	} {
		_, err := RunEnv(envFile(t, c.file), strings.Fields(c.flag), []string{"HOME=/S3CR3T", "EMPTY=", "AWS_ID=AKIAS3CR3T"})
		if wantProblem(t, err, c.want); err != nil && strings.Contains(err.Error()+problem.HintOf(err), "S3CR3T") {
			t.Errorf("the value is in %.200v", err)
		}
	}
	_, err := RunEnv([]string{filepath.Join(t.TempDir(), "none")}, nil, nil)
	wantProblem(t, err, "there is no --env-file")
}

func TestAReferenceInEnvIsWarnedOf(t *testing.T) {
	for value, quoted := range map[string]string{
		"${T}": "${T}", "Bearer ${T:-x}.": "${T:-x}", "$TOKEN": "$TOKEN", "${{ secrets.T }}": "${{ secrets.T }}",
		"$5": "", "pa$$WORD": "", "^a$": "", "${": "",
	} {
		got := strings.Join((&Config{Env: map[string]string{"A": "1", "NAME": value}}).Unexpanded(), "\n")
		if quoted == "" && got != "" || quoted != "" && (!strings.Contains(got, `"`+quoted+`"`) || !strings.HasSuffix(got, "passes --env NAME")) {
			t.Errorf("%s: %q", value, got)
		}
	}
}
