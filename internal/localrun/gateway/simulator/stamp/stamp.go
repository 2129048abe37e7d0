// Package stamp is the scripted model's memory. What a provider would store
// about a reply is written into the ids and signatures of that reply, with a
// checksum. So any process can tell what was issued, and no file has to follow
// a session. This notices mistakes; it is no defence against a forger.
package stamp

import (
	"bytes"
	"crypto/rand"
	"crypto/sha256"
	"encoding/base32"
	"encoding/binary"
	"hash/crc32"
	"slices"
	"strings"
)

// version is a part of each checksum, and of sealPrefix.
const (
	version    = "1"
	sealPrefix = "ocsim" + version
)

// Flags say what is known of a reply.
const (
	// Stored means that a later request may refer to it.
	Stored uint8 = 1 << iota
	// Reasoned means that its first item is reasoning.
	Reasoned
	// Followed means that a whole item came after that.
	Followed
)

// Stamp is what an id says. Its 34 characters leave a call's id within Chat's limit of 40.
type Stamp struct {
	Reply [6]byte
	// Chain is shared by replies that continue one another, and Depth counts those before.
	Chain [3]byte
	Depth uint16
	// Index is the place of an item or a call in its reply. In the reply's own id, it is the number of calls.
	Index uint16
	Flags uint8
	// Tokens is the size of the conversation with this reply.
	Tokens uint32
}

// idCheckBytes is the length of an id's checksum.
const idCheckBytes = 3

// New returns the stamp of a reply that follows the one with the id previous, which may be anything.
func New(previous string) Stamp {
	var s Stamp
	rand.Read(s.Reply[:])
	if before, ok := Read(previous); ok {
		s.Chain, s.Depth, s.Tokens = before.Chain, before.Depth+1, before.Tokens
	} else {
		rand.Read(s.Chain[:])
	}
	return s
}

// ID names a part of the reply. The prefix ends in an underscore.
func (s Stamp) ID(prefix string, index int) string {
	s.Index = uint16(index)
	return prefix + encode(prefix, s, idCheckBytes)
}

// Read returns false for an id that the scripted model did not issue.
func Read(id string) (s Stamp, issued bool) {
	cut := strings.IndexByte(id, '_') + 1
	issued = decode(id[:cut], id[cut:], &s, idCheckBytes)
	return s, issued
}

// Seal is what a signature, or encrypted reasoning, says.
type Seal struct {
	Reply [6]byte
	// Index is the place among the reply's thoughts.
	Index uint16
	// Text is the Sum of the thought, and Context that of what came before the reply, or 0 if that is unknown.
	Text, Context uint32
}

// String is the signature.
func (s Seal) String() string { return sealPrefix + encode(sealPrefix, s, sha256.Size) }

// Open returns false for a signature that the scripted model did not issue as it stands.
func Open(signature string) (s Seal, intact bool) {
	rest, ours := strings.CutPrefix(signature, sealPrefix)
	intact = ours && decode(sealPrefix, rest, &s, sha256.Size)
	return s, intact
}

// LooksSealed reports whether a signature is the scripted model's, intact or not.
func LooksSealed(signature string) bool { return strings.HasPrefix(signature, sealPrefix) }

// Sum adds text to a checksum, which starts at 0.
func Sum(sum uint32, text []byte) uint32 { return crc32.Update(sum, crc32.IEEETable, text) }

var letters = base32.StdEncoding.WithPadding(base32.NoPadding)

func encode(prefix string, value any, checkBytes int) string {
	data, _ := binary.Append(nil, binary.BigEndian, value) // both types have a fixed size
	return letters.EncodeToString(append(data, check(prefix, data)[:checkBytes]...))
}

func decode(prefix, text string, value any, checkBytes int) bool {
	size := binary.Size(value)
	if len(text) != letters.EncodedLen(size+checkBytes) {
		return false
	}
	data, err := letters.DecodeString(text)
	// The last letter has spare bits, so only encoding it again shows a change there.
	if err != nil || letters.EncodeToString(data) != text || !bytes.Equal(data[size:], check(prefix, data[:size])[:checkBytes]) {
		return false
	}
	_, err = binary.Decode(data, binary.BigEndian, value)
	return err == nil
}

func check(prefix string, data []byte) []byte {
	sum := sha256.Sum256(slices.Concat([]byte(version+prefix), data))
	return sum[:]
}
