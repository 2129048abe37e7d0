package tools

import (
	"io"
	"math/rand/v2"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/oc-runtime/oc/internal/redact"
)

func TestOutputIsCutOnCharactersAndKeptWhole(t *testing.T) {
	random, cutMark := rand.New(rand.NewPCG(3, 4)), regexp.MustCompile(`\n\[cut: (\d+) bytes left out\]\n`)
	for range 60 {
		var output strings.Builder
		for size := headBytes + tailBytes - 20 + random.IntN(2)*50000 + random.IntN(40); output.Len() < size; {
			output.WriteRune([]rune("aé日🙂")[random.IntN(4)])
		}
		text, stream := output.String(), newCapture(t.TempDir(), redact.Set{})
		for piece := range slices.Chunk([]byte(text), 1+random.IntN(20000)) {
			if _, err := stream.Write(piece); err != nil {
				t.Fatal(err)
			}
		}
		if whole, _ := io.ReadAll(io.NewSectionReader(stream.finish().file, 0, stream.kept.size)); string(whole) != text {
			t.Fatalf("kept %d bytes of %d", len(whole), len(text))
		}
		shown := stream.forModel()
		stream.kept.discard()
		if len(text) <= headBytes+tailBytes && shown == text {
			continue
		}
		ends := cutMark.Split(shown, 2)
		if len(ends) != 2 || !strings.HasPrefix(text, ends[0]) || !strings.HasSuffix(text, ends[1]) ||
			cutMark.FindStringSubmatch(shown)[1] != strconv.Itoa(len(text)-len(ends[0])-len(ends[1])) {
			t.Fatalf("%d bytes were cut wrongly, to %d", len(text), len(shown))
		}
	}
}
