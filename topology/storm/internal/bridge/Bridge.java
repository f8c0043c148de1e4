package upspout;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.BufferedInputStream;
import java.io.BufferedOutputStream;
import java.io.DataInputStream;
import java.io.IOException;
import java.io.OutputStream;
import java.io.UncheckedIOException;
import java.nio.ByteBuffer;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Queue;
import java.util.Set;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.Callable;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.atomic.AtomicLong;
import java.util.concurrent.locks.LockSupport;
import java.util.function.Supplier;
import org.apache.storm.Config;
import org.apache.storm.messaging.IConnection;
import org.apache.storm.messaging.IConnectionCallback;
import org.apache.storm.messaging.IContext;
import org.apache.storm.messaging.TransportFactory;
import org.apache.storm.metrics2.StormMetricRegistry;
import org.apache.storm.policy.IWaitStrategy;
import org.apache.storm.spout.ISpout;
import org.apache.storm.spout.SpoutOutputCollector;
import org.apache.storm.task.IBolt;
import org.apache.storm.task.IErrorReporter;
import org.apache.storm.task.OutputCollector;
import org.apache.storm.task.TopologyContext;
import org.apache.storm.tuple.Tuple;
import org.apache.storm.tuple.Values;
import org.apache.storm.utils.Utils;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * One task of a Go topology. It passes frames between Storm's collectors and the worker's one Go process, and decides
 * nothing. frame.go describes the frames. After a change, run `go generate`; the result must be a single class file.
 *
 * <p>Storm also makes instances as its wait strategy and as a wrapper of its transport, so that an executor sleeps until
 * it has a tuple. A sleep is bounded: a tuple that nobody announces, such as one of Storm's ticks, is only late.
 */
public final class Bridge implements ISpout, IBolt, IWaitStrategy, IContext {
    private static final int PLACE = 1, OPEN = 2, INPUT = 3, ACKED = 4, FAILED = 5, ACTIVATE = 6, DEACTIVATE = 7;
    private static final int BATCH = 8, SIGNAL = 9, ACK = 10, FAIL = 11, RENEW = 12, ERROR = 13, COUNT = 14;
    private static final int HEADER = 25, BUFFER = 1 << 16, TAIL = 8192;
    private static final Long PULSE = -1L;
    private static final byte[] NOTHING = {};
    private static final Logger LOG = LoggerFactory.getLogger("upspout");

    // What the tasks of a worker share.
    private static final Map<Integer, Bridge> tasks = new ConcurrentHashMap<>();
    private static final BlockingQueue<byte[][]> toGo = new LinkedBlockingQueue<>();
    private static final AtomicLong lastInput = new AtomicLong();
    private static final AtomicInteger silentSeconds = new AtomicInteger();
    private static final StringBuffer lastOutput = new StringBuffer();
    private static final Set<Thread> executors = ConcurrentHashMap.newKeySet(), spouts = ConcurrentHashMap.newKeySet();
    private static final Set<Thread> ackers = ConcurrentHashMap.newKeySet(); // and Storm's other bolts
    private static final Set<Thread> woken = ConcurrentHashMap.newKeySet(); // since any lock may use up a thread's permit
    private static volatile IContext transport;
    private static volatile boolean stopping;
    private static Process go;
    private static Thread logger;

    private final Map<Long, Tuple> inputs = new ConcurrentHashMap<>();
    private final Queue<Runnable> emits = new ConcurrentLinkedQueue<>();
    private final Map<String, AtomicLong> counts = new ConcurrentHashMap<>();
    private TopologyContext context;
    private IErrorReporter errors;
    private SpoutOutputCollector spout;
    private OutputCollector bolt;
    private Thread executor;
    private int task;
    private boolean active, pulsing;

    @Override
    public void open(Map<String, Object> conf, TopologyContext context, SpoutOutputCollector collector) {
        spout = collector;
        join(conf, context, collector::reportError);
    }

    @Override
    public void prepare(Map<String, Object> conf, TopologyContext context, OutputCollector collector) {
        bolt = collector;
        join(conf, context, collector);
    }

    /** A spout's collector is for its executor's thread alone, so Go's emits wait for this call. */
    @Override
    public void nextTuple() {
        for (Runnable emit; (emit = emits.poll()) != null; ) {
            emit.run();
        }
    }

    @Override
    public void ack(Object id) {
        settled(ACKED, (Long) id);
    }

    @Override
    public void fail(Object id) {
        settled(FAILED, (Long) id);
    }

    @Override
    public void activate() {
        active = true;
        send(ACTIVATE, task, 0, 0, NOTHING);
    }

    @Override
    public void deactivate() {
        active = false;
        send(DEACTIVATE, task, 0, 0, NOTHING);
        pulse();
    }

    @Override
    public void execute(Tuple tuple) {
        long id = lastInput.incrementAndGet();
        inputs.put(id, tuple);
        send(INPUT, task, tuple.getSourceTask(), id, tuple.getBinary(0));
    }

    @Override
    public void close() {
        cleanup();
    }

    /** Keeps the worker alive while Go stops, so that its last words are logged. */
    @Override
    public void cleanup() {
        stopping = true;
        go.toHandle().destroy();
        try {
            logger.join(2500);
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
        }
    }

    private void settled(int kind, Long id) {
        if (id.equals(PULSE)) {
            pulsing = false;
            pulse();
        } else {
            send(kind, task, 0, id, NOTHING);
        }
    }

    /** Storm calls only ack and fail on a deactivated spout, so one tuple is kept in flight to let the rest drain. */
    private void pulse() {
        nextTuple();
        if (!active && !pulsing) {
            pulsing = true;
            spout.emit("pulse", new Values(NOTHING), PULSE);
        }
    }

    private void join(Map<String, Object> conf, TopologyContext context, IErrorReporter errors) {
        this.context = context;
        this.errors = errors;
        task = context.getThisTaskId();
        executor = Thread.currentThread();
        executors.add(executor);
        if (spout != null) {
            spouts.add(executor);
        }
        tasks.put(task, this);
        try {
            start(conf, context);
        } catch (IOException e) {
            throw new UncheckedIOException("the Go process could not be started", e);
        }
        StringBuilder settings = new StringBuilder();
        conf.forEach((key, value) -> {
            if (value instanceof Number || value instanceof Boolean) {
                settings.append(key).append('=').append(value).append('\n');
            }
        });
        send(OPEN, task, 0, executor.getId(), settings.toString().getBytes(UTF_8));
    }

    private static synchronized void start(Map<String, Object> conf, TopologyContext context) throws IOException {
        if (go != null) {
            return;
        }
        // Storm drops the archive's exec bits, and its folder may be read-only.
        Path binary = Path.of(System.getProperty("java.io.tmpdir"), "upspout-worker");
        Files.copy(Path.of(context.getCodeDir(), "upspout-worker"), binary, StandardCopyOption.REPLACE_EXISTING);
        binary.toFile().setExecutable(true);
        // The frames move to descriptors 3 and 4 before any of the program's code can print.
        go = new ProcessBuilder("/bin/sh", "-c", "exec \"$@\" 3<&0 4>&1 </dev/null 1>&2", "sh", binary.toString(),
            "--storm-worker", context.getCodeDir(), context.getThisWorkerPort().toString()).start();
        Files.write(Path.of(context.getPIDDir(), Long.toString(go.pid())), NOTHING);
        context.getTaskToComponent().forEach((task, component) ->
            send(PLACE, task, context.getThisWorkerTasks().contains(task) ? 1 : 0, 0, component.getBytes(UTF_8)));

        Object patience = conf.get("topology.subprocess.timeout.secs");
        int seconds = ((Number) (patience != null ? patience : conf.get("supervisor.worker.timeout.secs"))).intValue();
        logger = thread("log", Bridge::logOutput);
        thread("write", Bridge::writeFrames);
        thread("read", Bridge::readFrames);
        thread("watch", () -> watch(seconds));
    }

    /** Runs a loop that lasts as long as the Go process. If it returns a reason or throws, the worker ends. */
    private static Thread thread(String name, Callable<String> loop) {
        Thread thread = new Thread(() -> {
            try {
                String reason = loop.call();
                if (reason != null) {
                    end(reason);
                }
            } catch (Throwable e) {
                end("was cut off by " + e);
            }
        }, "upspout-" + name);
        thread.setDaemon(true);
        thread.start();
        return thread;
    }

    private static synchronized void end(String reason) {
        try {
            if (go.waitFor(1, TimeUnit.SECONDS)) {
                reason = "ended with status " + go.exitValue();
                logger.join(1000);
            }
            if (!stopping && (go.isAlive() || go.exitValue() != 0)) {
                tasks.values().iterator().next().report("the Go process " + reason + "; its last output:\n" + lastOutput);
            }
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
        } finally {
            if (!stopping) {
                go.destroyForcibly();
                Runtime.getRuntime().halt(1);
            }
        }
    }

    private void report(String text) {
        Throwable error = new RuntimeException(text);
        error.setStackTrace(new StackTraceElement[0]);
        errors.reportError(error);
    }

    /** Counts its own turns and not the time, since a pause of the whole machine is not Go's silence. */
    private static String watch(int seconds) throws InterruptedException {
        while (silentSeconds.getAndIncrement() < seconds) {
            Thread.sleep(1000);
        }
        return "was silent for " + seconds + " s";
    }

    private static String logOutput() throws IOException {
        for (String line; (line = go.errorReader(UTF_8).readLine()) != null; ) {
            LOG.info("{}", line);
            lastOutput.append(line).append('\n').delete(0, Math.max(0, lastOutput.length() - TAIL));
        }
        return null;
    }

    private static void send(int kind, int task, int peer, long id, byte[] payload) {
        ByteBuffer header = ByteBuffer.allocate(HEADER).put((byte) kind).putInt(task).putInt(peer).putLong(id);
        toGo.add(new byte[][] {header.putInt(0).putInt(payload.length).array(), payload});
    }

    private static String writeFrames() throws IOException, InterruptedException {
        OutputStream out = new BufferedOutputStream(go.getOutputStream(), BUFFER);
        while (true) {
            for (byte[] part : toGo.take()) {
                out.write(part);
            }
            if (toGo.isEmpty()) {
                out.flush();
            }
        }
    }

    /** This is the only thread that calls the bolts' collectors, which have no locks. */
    private static String readFrames() throws IOException {
        DataInputStream in = new DataInputStream(new BufferedInputStream(go.getInputStream(), BUFFER));
        ByteBuffer header = ByteBuffer.allocate(HEADER);
        while (true) {
            in.readFully(header.clear().array());
            silentSeconds.set(0);
            int kind = header.get();
            Bridge to = tasks.get(header.getInt());
            int peer = header.getInt();
            long id = header.getLong();
            List<Tuple> anchors = new ArrayList<>();
            for (int n = header.getInt(); n > 0; n--) {
                anchors.add(to.inputs.get(in.readLong()));
            }
            anchors.removeIf(anchor -> anchor == null); // held by another task
            byte[] payload = new byte[header.getInt()];
            in.readFully(payload);
            switch (kind) {
                case BATCH -> to.emit("batches", peer, id, anchors, payload);
                case SIGNAL -> to.emit("signals", peer, id, anchors, payload);
                case ACK, FAIL -> to.settle(kind == ACK, id);
                case RENEW -> tasks.values().forEach(each -> each.inputs.forEach((unused, input) -> each.bolt.resetTimeout(input)));
                case ERROR -> CompletableFuture.runAsync(() -> to.report(new String(payload, UTF_8))); // it waits for ZooKeeper
                case COUNT -> to.count(new String(payload, UTF_8), id);
                default -> throw new IOException("a frame of kind " + kind);
            }
        }
    }

    private void settle(boolean done, long id) {
        if (done) {
            bolt.ack(inputs.remove(id));
        } else {
            bolt.fail(inputs.remove(id));
        }
        ackers.forEach(Bridge::wake);
    }

    private void emit(String stream, int target, long id, List<Tuple> anchors, byte[] payload) {
        if (bolt != null) {
            bolt.emitDirect(target, stream, anchors, new Values(payload));
            wakeTask(target);
        } else {
            emits.add(() -> {
                spout.emitDirect(target, stream, new Values(payload), id == 0 ? null : id);
                wakeTask(target);
                ackers.forEach(Bridge::wake); // the tree's acks may have overtaken its start
            });
            wake(executor);
        }
    }

    private void count(String name, long value) {
        counts.computeIfAbsent(name, unused -> {
            AtomicLong count = new AtomicLong();
            context.registerGauge(name, count::get);
            return count;
        }).set(value);
    }

    /** Reports false for a task that is in another worker, or is one of Storm's own. */
    private static boolean wakeTask(int task) {
        Bridge local = tasks.get(task);
        if (local != null) {
            wake(local.executor);
        }
        return local != null;
    }

    private static void wake(Thread executor) {
        if (woken.add(executor)) {
            LockSupport.unpark(executor);
        }
    }

    @Override
    public void prepare(Map<String, Object> conf, WaitSituation situation) {}

    /** Storm passes 0 after work, and otherwise the last result. */
    @Override
    public int idle(int rounds) {
        Thread self = Thread.currentThread();
        if (rounds == 0 && !executors.contains(self)) {
            ackers.add(self);
            spouts.forEach(Bridge::wake); // it may have completed a tree
        }
        if (!woken.contains(self)) {
            LockSupport.parkNanos(TimeUnit.MILLISECONDS.toNanos(transport != null ? 20 : 1));
        }
        woken.remove(self);
        return 1;
    }

    @Override
    @Deprecated
    public void prepare(Map<String, Object> conf) {
        prepare(conf, (StormMetricRegistry) null);
    }

    @Override
    public void prepare(Map<String, Object> conf, StormMetricRegistry metrics) {
        Map<String, Object> unwrapped = new HashMap<>(conf);
        unwrapped.put(Config.STORM_MESSAGING_TRANSPORT, Utils.readStormConfig().get(Config.STORM_MESSAGING_TRANSPORT));
        transport = TransportFactory.makeContext(unwrapped, metrics);
    }

    @Override
    public IConnection bind(String topology, int port, IConnectionCallback deliver, Supplier<Object> greeting) {
        return transport.bind(topology, port, messages -> {
            deliver.recv(messages);
            messages.forEach(message -> {
                if (!wakeTask(message.task())) {
                    ackers.forEach(Bridge::wake);
                }
            });
        }, greeting);
    }

    @Override
    public IConnection connect(String topology, String host, int port, AtomicBoolean[] backPressure) {
        return transport.connect(topology, host, port, backPressure);
    }

    @Override
    public void term() {
        transport.term();
    }
}
