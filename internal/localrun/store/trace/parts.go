package trace

import (
	"bytes"
	"crypto/sha256"
	"fmt"
	"strconv"
	"strings"
)

// Each model request repeats the one before. So a request is cut into parts at places that its
// content chooses, and a part is written once. The list of its parts' offsets is as long as the
// conversation, so that is cut and stored in the same way, until one part is left. This knows
// nothing of any API, and so also serves a brain that rewrites a message, or joins them all.
const (
	minPartBytes, maxPartBytes = 128, 2 << 10
	// A cut comes about every 2^cutBits bytes of text, and every listFanOut offsets of a list.
	cutBits, listFanOut = 8, 4
	offsetBase          = 36
	goldenRatio         = 0x9e3779b97f4a7c15
	// maxKnownParts is how many are remembered before those that are not in use begin to be forgotten.
	maxKnownParts = 1 << 15
	maxDepth      = 32
)

type partKey [16]byte

func keyOf(part []byte) partKey {
	sum := sha256.Sum256(part)
	return partKey(sum[:len(partKey{})])
}

// knownParts maps what has been written to its offset.
type knownParts struct{ recent, older map[partKey]int64 }

// share stores a text that has no line feed, and returns what stands for it.
func (k *knownParts) share(text []byte, write func(part []byte) (offset int64)) []byte {
	if len(k.recent) > maxKnownParts {
		k.recent, k.older = map[partKey]int64{}, k.recent
	}
	for depth, cut := 0, cutText; ; depth, cut = depth+1, cutList {
		var list []byte
		whole := len(text)
		for size := 0; ; text = text[size:] {
			size = cut(text)
			list = append(strconv.AppendInt(list, k.place(text[:size], write), offsetBase), ' ')
			if size == whole {
				return fmt.Appendf(nil, "%c%d:%s", sharedMark, depth, bytes.TrimSpace(list))
			} else if size == len(text) {
				break
			}
		}
		text = list
	}
}

func (k *knownParts) place(part []byte, write func([]byte) int64) int64 {
	key := keyOf(part)
	offset, known := k.recent[key]
	if !known {
		if offset, known = k.older[key]; !known {
			offset = write(part)
		}
		k.recent[key] = offset
	}
	return offset
}

// cutText returns the size of the first part, by a hash of the last 64 bytes.
func cutText(text []byte) int {
	text = text[:min(len(text), maxPartBytes)]
	var hash uint64
	for i, b := range text {
		hash = hash<<1 + (uint64(b)+1)*goldenRatio
		if i >= minPartBytes && hash*goldenRatio>>(64-cutBits) == 0 {
			return i + 1
		}
	}
	return len(text)
}

// cutList takes at least two offsets, so that each list is shorter than the one before.
func cutList(list []byte) int {
	var hash uint64
	offsets := 0
	for i, b := range list {
		if b != ' ' {
			hash = (hash + uint64(b)) * goldenRatio
			continue
		}
		if offsets++; offsets > 1 && hash>>32%listFanOut == 0 || i > maxPartBytes/2 {
			return i + 1
		}
		hash = 0
	}
	return len(list)
}

// assemble undoes share. It gives visit each part, and whether that is text rather than a list.
func (r *Reader) assemble(reference []byte, visit func(offset int64, part []byte, isText bool) error) error {
	digits, root, _ := strings.Cut(string(reference[1:]), ":")
	depth, err := strconv.Atoi(digits)
	if err != nil || depth < 0 || depth > maxDepth {
		return errDamaged
	}
	return r.visitParts(root, depth, make([]byte, maxPartBytes+len("+\n")), visit)
}

func (r *Reader) visitParts(list string, depth int, buffer []byte, visit func(int64, []byte, bool) error) error {
	for digits := range strings.FieldsSeq(list) {
		offset, err := strconv.ParseInt(digits, offsetBase, 64)
		if err != nil {
			return errDamaged
		}
		size, _ := r.file.ReadAt(buffer, offset) // the file may end first, and a part that is cut short is found below
		end := bytes.IndexByte(buffer[:size], '\n')
		if end < 1 || buffer[0] != partMark {
			return errDamaged
		}
		if err = visit(offset, buffer[1:end], depth == 0); err == nil && depth > 0 {
			err = r.visitParts(string(buffer[1:end]), depth-1, buffer, visit)
		}
		if err != nil {
			return err
		}
	}
	return nil
}
