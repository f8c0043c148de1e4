package upspout.bench;

import java.io.BufferedReader;
import java.io.IOException;
import java.io.InputStreamReader;
import java.io.PrintWriter;
import java.io.UncheckedIOException;
import java.net.InetAddress;
import java.net.Socket;
import java.util.List;
import java.util.Queue;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.atomic.AtomicLong;

/** Tells the benchmark's driver what this process has counted. The protocol is described in bench/storm/probe. */
final class Probe {
    private static final int PORT = 6900;

    /** A count that only one thread changes, and so needs no locked instruction. */
    static final class Counter extends AtomicLong {
        void increment() {
            setRelease(getPlain() + 1);
        }
    }

    final Counter emitted = new Counter();
    final Counter acked = new Counter();
    final Counter failed = new Counter();
    final Queue<Long> latencies = new ConcurrentLinkedQueue<>();
    private final List<Counter> sinks = new CopyOnWriteArrayList<>();

    /** The records a second that the spout should emit; negative for as many as it can. */
    volatile long rate;

    Probe() {
        Thread thread = new Thread(this::serve, "probe");
        thread.setDaemon(true);
        thread.start();
    }

    Counter newSinkCounter() {
        Counter counter = new Counter();
        sinks.add(counter);
        return counter;
    }

    private void serve() {
        try (Socket socket = new Socket(InetAddress.getLoopbackAddress(), PORT)) {
            socket.setTcpNoDelay(true);
            BufferedReader in = new BufferedReader(new InputStreamReader(socket.getInputStream()));
            PrintWriter out = new PrintWriter(socket.getOutputStream(), true);
            for (String line = in.readLine(); line != null; line = in.readLine()) {
                rate = Long.parseLong(line);
                out.print(emitted + " " + acked + " " + failed + " " + sinks.stream().mapToLong(Counter::get).sum());
                for (Long latency = latencies.poll(); latency != null; latency = latencies.poll()) {
                    out.print(" " + latency);
                }
                out.println();
            }
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }
}
