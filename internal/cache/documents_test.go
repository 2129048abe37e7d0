package cache

import "testing"

func TestOnlySmallDocumentsAreKeptAndPruningTakesThem(t *testing.T) {
	home := t.TempDir()
	kept, small, large := DocumentsIn(home), []byte("{}"), make([]byte, maxDocumentBytes+1)
	has := func(content []byte) bool {
		_, ok := kept.Load(contentDigest(content))
		return ok
	}
	kept.Store(small)
	kept.Store(large)
	if !has(small) || has(large) {
		t.Errorf("the small one is kept: %v; the large one: %v", has(small), has(large))
	}
	if removed, err := Prune(t.Context(), home, 0, nil); err != nil || removed != (Usage{Bytes: 2}) || has(small) {
		t.Errorf("pruned %+v: %v", removed, err)
	}
}
