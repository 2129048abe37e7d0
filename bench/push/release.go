package main

import (
	"cmp"
	"compress/gzip"
	"context"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"slices"

	"github.com/google/go-containerregistry/pkg/v1/empty"
	"github.com/google/go-containerregistry/pkg/v1/layout"

	"github.com/oc-runtime/oc/internal/testkit"
)

// The two programs, by their names in the benchmark's folder.
const ours, released = "oc", "release"

// releaseScript builds both, and the project as a user has it after init and dev. Its scenario
// has the turns and the calls of the starter's, without the keys that an older oc refuses.
const releaseScript = `
repo=$(dirname "$(go env GOMOD)")
cd "$WORK"
mkdir source
git -C "$repo" archive "$RELEASE" | tar -x -C source
(cd source && CGO_ENABLED=0 go build -o "$WORK/release" ./cmd/oc)
(cd "$repo" && CGO_ENABLED=0 go build -o "$WORK/oc" ./cmd/oc)
export OC_HOME=$WORK/first-home
./oc runtime init project --template claude
cd project
sed -i 's,^  base: .*,  base: oci:../base:1,' runtime.yaml
cat >scenarios/greeting.yaml <<YAML
turns:
  - input: Write a greeting
    model: [{call: ls, args: {path: .}}, {call: ask, args: {text: "Whom should I greet?"}}]
    expect: {yield_reason: needs_input}
  - input: Ada
    model:
      - {call: write, args: {path: greeting.txt, content: "Hello, Ada"}}
      - {call: bash, args: {command: "tr a-z A-Z < greeting.txt"}}
      - {call: say, args: {text: The greeting is in greeting.txt}}
      - {text: Done.}
    expect: {yield_reason: completed}
YAML
../oc runtime dev -m hello
cp src/server.ts ..
`

const wholePush = `
OC_HOME=$STATE "../$OC" runtime push --repository "$REPO" --version "$VERSION"`

// edits come before each push, and are the same in every round, so that the digests can be compared.
var edits = [bump]string{
	cold: "cp ../server.ts src/server.ts",
	edit: `sed -i '$a console.error("started");' src/server.ts`,
}

// benchmarkRelease alternates which of the two goes first.
func benchmarkRelease(ctx context.Context, work string, s settings) error {
	if err := writeNodeBase(ctx, work); err != nil {
		return err
	}
	if _, err := shell(ctx, ".", releaseScript, "WORK="+work, "RELEASE="+s.release); err != nil {
		return err
	}
	order, results := []string{released, ours}, map[string][]round{}
	var digests [bump]string
	for i := range s.rounds {
		for _, oc := range order {
			fmt.Fprintf(os.Stderr, "round %d: %s\n", i+1, oc)
			measured, err := runWholeRound(ctx, work, oc, &digests)
			if err != nil {
				return fmt.Errorf("%s: %w", oc, err)
			}
			results[oc] = append(results[oc], measured)
		}
		slices.Reverse(order)
	}
	reportRelease(results)
	return nil
}

// writeNodeBase stands in for node:22-slim, with this machine's Node.js.
func writeNodeBase(ctx context.Context, work string) error {
	image, err := testkit.BuildBaseImage(ctx, work, gzip.DefaultCompression, "node")
	if err != nil {
		return err
	}
	base, err := layout.Write(filepath.Join(work, "base"), empty.Index)
	if err != nil {
		return err
	}
	return base.AppendImage(image, layout.WithAnnotations(map[string]string{"org.opencontainers.image.ref.name": "1"}))
}

// runWholeRound holds each push to the digest that the first round's had.
func runWholeRound(ctx context.Context, work, oc string, digests *[bump]string) (result round, err error) {
	err = withRegistry(ctx, work, func(state, repository string) error {
		project := filepath.Join(work, "project")
		for i, script := range edits {
			if _, err := shell(ctx, project, script+"\nsync"); err != nil {
				return err
			}
			env := []string{"OC=" + oc, "STATE=" + state, "REPO=" + repository, "VERSION=" + changes[i].version}
			if result.pushes[i], err = measure(ctx, project, wholePush, env...); err != nil {
				return err
			}
			digest, err := validatedDigest(ctx, work, env)
			if err != nil {
				return err
			}
			if digests[i] = cmp.Or(digests[i], digest); digest != digests[i] {
				return fmt.Errorf("version %s is %s, but the release made it %s", changes[i].version, digest, digests[i])
			}
		}
		return nil
	})
	return result, err
}

// validatedDigest fails unless the version has a passing report on the image itself, and not on its source.
func validatedDigest(ctx context.Context, work string, env []string) (string, error) {
	if _, err := shell(ctx, work, `OC_HOME=$WORK/first-home "./$OC" runtime inspect "$REPO:$VERSION" --json >inspected.json`, append(env, "WORK="+work)...); err != nil {
		return "", err
	}
	var version struct {
		Digest string
		Report struct {
			Subject string
			OK      bool
		}
	}
	text, err := os.ReadFile(filepath.Join(work, "inspected.json"))
	if err := cmp.Or(err, json.Unmarshal(text, &version)); err != nil {
		return "", err
	}
	if !version.Report.OK || version.Report.Subject != "image" {
		return "", fmt.Errorf("the image was not validated:\n%s", text)
	}
	return version.Digest, nil
}
