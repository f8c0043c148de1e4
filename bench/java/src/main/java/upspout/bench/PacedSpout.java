package upspout.bench;

import java.util.HashMap;
import java.util.Map;
import org.apache.storm.spout.SpoutOutputCollector;
import org.apache.storm.task.TopologyContext;
import org.apache.storm.topology.base.BaseRichSpout;
import org.apache.storm.tuple.Values;

/** Emits one tuple a call at the driver's rate, and times a sample of them from emit to ack. */
abstract class PacedSpout extends BaseRichSpout {
    private static final long SLOW_RATE = 10_000;
    private static final long SAMPLE_MASK = 1023;

    private transient SpoutOutputCollector collector;
    private transient Probe probe;
    private transient Map<Long, Long> sentAt;
    private long next;
    private long rate;
    private long rateSince;
    private long firstAtRate;

    abstract Values values(long id);

    @Override
    public void open(Map<String, Object> conf, TopologyContext context, SpoutOutputCollector collector) {
        this.collector = collector;
        probe = Services.bean(Probe.class);
        sentAt = new HashMap<>();
    }

    @Override
    public void nextTuple() {
        if (rate != probe.rate) {
            rate = probe.rate;
            rateSince = System.nanoTime();
            firstAtRate = next;
            sentAt.clear();
        }
        boolean filling = rate == 0 && next % Shapes.HELD_TOGETHER != 0; // so that no input stays held
        if (!filling && rate >= 0 && next - firstAtRate >= (long) ((System.nanoTime() - rateSince) / 1e9 * rate)) {
            return;
        }
        Long id = next++;
        if (sampled(id)) {
            sentAt.put(id, System.nanoTime());
        }
        collector.emit(values(id), id);
        probe.emitted.increment();
    }

    private boolean sampled(long id) {
        return (id & SAMPLE_MASK) == 0 || (rate >= 0 && rate <= SLOW_RATE);
    }

    @Override
    public void ack(Object id) {
        probe.acked.increment();
        Long sent = sampled((Long) id) ? sentAt.remove(id) : null;
        if (sent != null) {
            probe.latencies.add(System.nanoTime() - sent);
        }
    }

    @Override
    public void fail(Object id) {
        probe.failed.increment();
    }
}
