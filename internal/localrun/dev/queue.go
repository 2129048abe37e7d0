package dev

import "context"

// maxQueued is how many jobs may wait before add does too.
const maxQueued = 100

// queue runs jobs in order, on one goroutine.
type queue struct {
	jobs   chan func(context.Context)
	cancel context.CancelFunc
	ended  chan struct{}
}

// startQueue runs until ctx ends or it is closed. Between jobs it calls onWake whenever wake receives.
func startQueue(ctx context.Context, wake <-chan struct{}, onWake func(context.Context)) *queue {
	ctx, cancel := context.WithCancel(ctx)
	q := &queue{jobs: make(chan func(context.Context), maxQueued), cancel: cancel, ended: make(chan struct{})}
	go func() {
		defer close(q.ended)
		for ctx.Err() == nil {
			select {
			case <-ctx.Done():
			case job := <-q.jobs:
				job(ctx)
			case <-wake:
				onWake(ctx)
			}
		}
	}()
	return q
}

// add returns a function that waits for the job's error. That is
// context.Canceled if the queue ended before the job began.
func (q *queue) add(job func(context.Context) error) (wait func() error) {
	err, done := context.Canceled, make(chan struct{})
	select {
	case <-q.ended:
	case q.jobs <- func(ctx context.Context) {
		defer close(done)
		if ctx.Err() == nil {
			err = job(ctx)
		}
	}:
	}
	return func() error {
		select {
		case <-done:
		case <-q.ended:
		}
		return err
	}
}

func (q *queue) do(job func(context.Context) error) error { return q.add(job)() }

// close cancels the job that is running, and waits for it.
func (q *queue) close() {
	q.cancel()
	<-q.ended
}
