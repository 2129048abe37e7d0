package simulator

import (
	"context"
	"testing"
	"testing/synctest"

	"github.com/oc-runtime/oc/internal/localrun/gateway/wire"
	"github.com/oc-runtime/oc/internal/scenario"
)

func TestHoldGivesEachReplyToItsOwnRequest(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var hold Hold
		respond := hold.Around(Play([]scenario.Reply{{Text: "one"}, {Text: "two"}, {Text: "three"}, {Text: "four"}}))
		ask := func(ctx context.Context) (*Held, <-chan string) {
			reply := make(chan string, 1)
			go func() { reply <- respond(ctx, wire.Request{}).Text }()
			synctest.Wait()
			_, first := hold.State()
			return first, reply
		}
		if held, reply := ask(t.Context()); held != nil || <-reply != "one" {
			t.Fatal("a request was held while the hold was off")
		}
		hold.Set(true)
		ctx, giveUp := context.WithCancel(t.Context())
		abandoned, _ := ask(ctx)
		giveUp()
		synctest.Wait()
		held, byHand := ask(t.Context())
		_, byScript := ask(t.Context())
		if hold.Answer(abandoned.ID, &scenario.Reply{Text: "late"}) || !hold.Answer(held.ID, &scenario.Reply{Text: "mine"}) || hold.Answer(held.ID, nil) {
			t.Error("a reply was taken for a request that no longer waited, or refused for one that did")
		}
		hold.Set(false)
		if first, second := <-byHand, <-byScript; first != "mine" || second != "four" {
			t.Errorf("the replies were %q and %q", first, second)
		}
	})
}
