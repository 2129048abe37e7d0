package inspector

import (
	"testing"
	"time"

	"github.com/oc-runtime/oc/internal/localrun/store/trace"
)

func TestModelBarLastsAsLongAsTheGatewayMeasured(t *testing.T) {
	arrived := time.Unix(1000, 0)
	recorded := arrived.Add(30 * time.Millisecond)
	bars := callBars(&trace.Turn{Model: []*trace.ModelCall{
		{Record: trace.Record{Seq: 1, Time: recorded}, Reply: trace.ModelReply{Status: 200, DurationMS: 500}, Ended: arrived.Add(500 * time.Millisecond)},
		{Record: trace.Record{Seq: 2, Time: recorded}},
	}})
	if !bars[0].Time.Equal(arrived) {
		t.Errorf("an answered call begins at %v, want %v", bars[0].Time, arrived)
	}
	if !bars[1].Time.Equal(recorded) {
		t.Errorf("a waiting call begins at %v, want %v", bars[1].Time, recorded)
	}
}
