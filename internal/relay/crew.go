package relay

import (
	"sync"
	"sync/atomic"
)

// A crew runs each job at once, in a goroutine that has no other. It keeps the last of those
// for the next job, since growing a new one's stack is a tenth of a plain call's work.
type crew struct {
	jobs sync.WaitGroup
	idle atomic.Pointer[worker]
}

// A worker takes its next job from this channel, and ends if that is closed.
type worker chan func()

func (c *crew) start(job func()) {
	c.jobs.Add(1)
	if idle := c.idle.Swap(nil); idle != nil {
		*idle <- job
		return
	}
	next := make(worker, 1)
	next <- job
	go func() {
		for job := range next {
			job()
			c.keep(&next)
			c.jobs.Done()
		}
	}()
}

func (c *crew) keep(idle *worker) {
	if earlier := c.idle.Swap(idle); earlier != nil {
		close(*earlier)
	}
}

// finish returns when all jobs have ended. None may start any more.
func (c *crew) finish() {
	c.jobs.Wait()
	c.keep(nil)
}
