package probe

// Result is what the driver found in one run, as it passes it to the suite. Each figure is a median of five.
type Result struct {
	Run        string  // WORKLOAD/WORKERS/SIDE, or start/SIDE
	Throughput float64 // acked tuples a second
	MemoryMB   float64 // resident, over the workers' JVMs, their log writers and their children
	// The 99th percentiles of the time from emit to ack, in milliseconds. Only pipeline is run below its peak.
	AtPeak, AtHalf, AtThousand float64
	IdleCPU, CPUAtThousand     float64 // percent of a core, over the same processes; each is of one stretch of time
	StartSeconds               float64 // from the start of a process to its first ack
}
