package task

import "sync/atomic"

// A word is an atomic integer for the hot path.
//
// That path is generic, so it is compiled in the user's package. There the compiler inlines plain functions only from
// packages that the user happens to import, which leaves out this one and most often the methods of sync/atomic's types.
// Generic functions it always can. That is the only reason why word, storeRelease, mix, bucket and checkTarget have
// type parameters.
type word = genericWord[int32]

type genericWord[N int32] struct{ value int32 }

func (w *genericWord[N]) Load() int32 { return atomic.LoadInt32(&w.value) }

func (w *genericWord[N]) Store(value int32) { atomic.StoreInt32(&w.value, value) }

func (w *genericWord[N]) Swap(value int32) int32 { return atomic.SwapInt32(&w.value, value) }
