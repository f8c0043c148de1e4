package upspout.bench;

import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.concurrent.locks.LockSupport;
import java.util.function.BiConsumer;
import org.apache.storm.task.OutputCollector;
import org.apache.storm.task.TopologyContext;
import org.apache.storm.topology.BoltDeclarer;
import org.apache.storm.topology.OutputFieldsDeclarer;
import org.apache.storm.topology.TopologyBuilder;
import org.apache.storm.topology.base.BaseRichBolt;
import org.apache.storm.tuple.Fields;
import org.apache.storm.tuple.Tuple;
import org.apache.storm.tuple.Values;

/** The shapes of bench/workload: records, layers of bolts that pass each one on, and a counting sink. */
final class Shapes {
    static final int HELD_TOGETHER = 1000;
    /** A failure is retried in place, which keeps the order, after the mean of Upspout's first backoff. */
    private static final long RETRY_NANOS = 4_375_000;

    private Shapes() {}

    static TopologyBuilder build(String shape) {
        BiConsumer<BoltDeclarer, String> shuffle = BoltDeclarer::shuffleGrouping;
        PacedSpout records = new Pipeline.RecordSpout(9);
        return switch (shape) {
            case "chain" -> layers(records, 10, 1, shuffle, new Layer(0, 0, 1));
            case "fanout" -> layers(records, 1, 8, BoltDeclarer::allGrouping, new Layer(0, 0, 1));
            case "tasks" -> layers(records, 1, 64, by("id"), new Layer(0, 0, 1));
            case "skewed" -> layers(new SkewedSpout(), 1, 8, by("id"), new Layer(0, 0, 1));
            case "sleep" -> layers(records, 1, 32, shuffle, new Layer(1, 1_000_000, 1));
            case "held" -> layers(records, 1, 1, shuffle, new Layer(0, 0, HELD_TOGETHER));
            case "failures" -> layers(records, 1, 1, shuffle, new Layer(100, RETRY_NANOS, 1));
            default -> throw new IllegalArgumentException("no workload is named " + shape);
        };
    }

    private static BiConsumer<BoltDeclarer, String> by(String field) {
        return (bolt, from) -> bolt.fieldsGrouping(from, new Fields(field));
    }

    private static TopologyBuilder layers(PacedSpout spout, int depth, int width, BiConsumer<BoltDeclarer, String> grouping, Layer layer) {
        TopologyBuilder builder = new TopologyBuilder();
        String last = "source";
        builder.setSpout(last, spout);
        for (int i = 0; i < depth; i++) {
            grouping.accept(builder.setBolt("layer" + i, layer, width), last);
            last = "layer" + i;
        }
        builder.setBolt("count", new Pipeline.CountBolt()).shuffleGrouping(last);
        return builder;
    }

    /** Its records' ids follow Zipf's law over 10,001 keys, with an exponent of 1.5. */
    static final class SkewedSpout extends Pipeline.RecordSpout {
        private final long[] keys;

        SkewedSpout() {
            super(9);
            double[] upTo = new double[10_001];
            Arrays.setAll(upTo, key -> Math.pow(1 + key, -1.5));
            Arrays.parallelPrefix(upTo, Double::sum);
            keys = new Random(3).doubles(1 << 16, 0, upTo[upTo.length - 1]).mapToLong(at -> ~Arrays.binarySearch(upTo, at)).toArray();
        }

        @Override
        Values values(long id) {
            return super.values(keys[(int) (id % keys.length)]);
        }
    }

    /** Waits on each record whose id is a multiple of waitEvery, and passes records on in groups. */
    static final class Layer extends BaseRichBolt {
        private final int waitEvery;
        private final long waitNanos;
        private final int together;
        private transient OutputCollector collector;
        private transient List<Tuple> held;

        Layer(int waitEvery, long waitNanos, int together) {
            this.waitEvery = waitEvery;
            this.waitNanos = waitNanos;
            this.together = together;
        }

        @Override
        public void prepare(Map<String, Object> conf, TopologyContext context, OutputCollector collector) {
            this.collector = collector;
            held = new ArrayList<>();
            Services.bean(Probe.class); // the driver waits for each worker's
        }

        @Override
        public void execute(Tuple input) {
            if (waitEvery > 0 && input.getLong(0) % waitEvery == 0) {
                LockSupport.parkNanos(waitNanos);
            }
            held.add(input);
            if (held.size() == together) {
                for (Tuple tuple : held) {
                    collector.emit(tuple, tuple.getValues());
                    collector.ack(tuple);
                }
                held.clear();
            }
        }

        @Override
        public void declareOutputFields(OutputFieldsDeclarer declarer) {
            declarer.declare(new Fields("id", "name"));
        }
    }
}
