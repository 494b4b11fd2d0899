package approval

import (
	"sync"
	"sync/atomic"
)

// atOnce is how many items [Each] works on at a time, so that a distant store is not waited for item by item.
const atOnce = 8

// Each returns what f makes of each item, in their order.
func Each[In, Out any](items []In, f func(In) Out) []Out {
	results, slots := make([]Out, len(items)), make(chan struct{}, atOnce)
	var all sync.WaitGroup
	var panicked atomic.Pointer[any]
	for i, item := range items {
		slots <- struct{}{}
		all.Go(func() {
			defer func() {
				if cause := recover(); cause != nil {
					panicked.Store(&cause)
				}
				<-slots
			}()
			results[i] = f(item)
		})
	}
	all.Wait()
	if cause := panicked.Load(); cause != nil {
		panic(*cause) // here, where the server recovers it, and not where it would end the process
	}
	return results
}
