package upspout;

import java.util.HashMap;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.CopyOnWriteArraySet;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.locks.LockSupport;
import java.util.function.Supplier;
import org.apache.storm.Config;
import org.apache.storm.messaging.IConnection;
import org.apache.storm.messaging.IConnectionCallback;
import org.apache.storm.messaging.IContext;
import org.apache.storm.messaging.TransportFactory;
import org.apache.storm.metrics2.StormMetricRegistry;
import org.apache.storm.policy.IWaitStrategy;
import org.apache.storm.utils.Utils;

/**
 * Wakes an executor when it has a tuple, where Storm would have it look each millisecond. As the wait strategy it puts
 * executors to sleep, and as a wrapper of the cluster's transport it hears what comes from other workers.
 *
 * <p>A sleep is bounded, so a tuple that nobody announces, such as one of Storm's ticks, is late and never lost.
 */
public final class Waker implements IWaitStrategy, IContext {
    private static final long LONG_SLEEP = 20_000_000, SHORT_SLEEP = 1_000_000; // nanoseconds

    private static final ThreadLocal<Waker> ofThread = ThreadLocal.withInitial(Waker::new);
    private static final Map<Integer, Waker> ofTask = new ConcurrentHashMap<>();
    private static final Set<Waker> spouts = new CopyOnWriteArraySet<>();
    private static final Set<Waker> ackers = new CopyOnWriteArraySet<>(); // and Storm's other bolts
    private static volatile boolean hearsTransport;

    private final Thread thread = Thread.currentThread();
    private volatile boolean due;
    private boolean bridged;
    private IContext transport;

    /** Notes that the calling thread runs a task of the bridge. */
    static void register(int task, boolean isSpout) {
        Waker executor = ofThread.get();
        executor.bridged = true;
        ofTask.put(task, executor);
        if (isSpout) {
            spouts.add(executor);
        }
    }

    /** Wakes a task of the bridge, if it is in this worker. */
    static void wakeTask(int task) {
        Waker executor = ofTask.get(task);
        if (executor != null) {
            executor.wake();
        }
    }

    static void wakeAckers() {
        ackers.forEach(Waker::wake);
    }

    /** The flag outlasts the thread's permit, which any lock may use up. */
    private void wake() {
        if (!due) {
            due = true;
            LockSupport.unpark(thread);
        }
    }

    @Override
    public void prepare(Map<String, Object> conf, WaitSituation situation) {}

    /** Storm passes 0 after work, and otherwise the last result. */
    @Override
    public int idle(int rounds) {
        Waker executor = ofThread.get();
        if (rounds == 0 && !executor.bridged) {
            ackers.add(executor);
            spouts.forEach(Waker::wake); // it may have completed a tree
        }
        if (!executor.due) {
            LockSupport.parkNanos(hearsTransport ? LONG_SLEEP : SHORT_SLEEP);
        }
        executor.due = false;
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
        hearsTransport = true;
        return transport.bind(topology, port, messages -> {
            deliver.recv(messages);
            messages.forEach(message -> {
                if (ofTask.containsKey(message.task())) {
                    wakeTask(message.task());
                } else {
                    wakeAckers();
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
