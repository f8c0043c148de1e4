import java.util.ArrayDeque;
import java.util.List;
import java.util.Map;
import java.util.Queue;
import org.apache.storm.Config;
import org.apache.storm.StormSubmitter;
import org.apache.storm.spout.SpoutOutputCollector;
import org.apache.storm.task.ShellBolt;
import org.apache.storm.task.TopologyContext;
import org.apache.storm.topology.BasicOutputCollector;
import org.apache.storm.topology.IRichBolt;
import org.apache.storm.topology.OutputFieldsDeclarer;
import org.apache.storm.topology.TopologyBuilder;
import org.apache.storm.topology.base.BaseBasicBolt;
import org.apache.storm.topology.base.BaseRichSpout;
import org.apache.storm.tuple.Fields;
import org.apache.storm.tuple.Tuple;
import org.apache.storm.tuple.Values;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** A Java topology with a Go bolt in its middle: the FilterBolt of examples/signups. See docs/storm-mixed.md. */
public final class Mixed {
    private static final Logger LOG = LoggerFactory.getLogger(Mixed.class);

    public static void main(String[] args) throws Exception {
        TopologyBuilder builder = new TopologyBuilder();
        builder.setSpout("users", new UserSpout());
        builder.setBolt("filter", new GoFilter(), 2).fieldsGrouping("users", new Fields("id"));
        builder.setBolt("welcome", new WelcomeBolt()).shuffleGrouping("filter");
        StormSubmitter.submitTopology(args[0], new Config(), builder.createTopology());
    }

    /** Runs in the jar's unpacked folder resources, where Storm has dropped the binary's right to execute. */
    static final class GoFilter extends ShellBolt implements IRichBolt {
        GoFilter() {
            super("sh", "-c", "chmod +x signups && exec ./signups storm multilang filter");
        }

        @Override
        public void declareOutputFields(OutputFieldsDeclarer declarer) {
            declarer.declare(new Fields("id", "name", "email"));
        }

        @Override
        public Map<String, Object> getComponentConfiguration() {
            return null;
        }
    }

    /** Emits a few made-up users, and again those that fail. */
    static final class UserSpout extends BaseRichSpout {
        private final List<Values> users = List.of(
            new Values(1L, "Alder", "alder@example.com", 34),
            new Values(2L, "Birch", "birch@example.org", 17),
            new Values(3L, "Cedar", "cedar@spam.example", 45),
            new Values(4L, "Dogwood", "dogwood@example.net", "unknown"),
            new Values(9007199254740993L, "Erable \"Red\"", "erable@example.com", 52));
        private final Queue<Integer> due = new ArrayDeque<>(List.of(0, 1, 2, 3, 4));
        private transient SpoutOutputCollector collector;

        @Override
        public void open(Map<String, Object> conf, TopologyContext context, SpoutOutputCollector collector) {
            this.collector = collector;
        }

        @Override
        public void nextTuple() {
            Integer index = due.poll();
            if (index != null) {
                collector.emit(users.get(index), index);
            }
        }

        @Override
        public void ack(Object index) {
            LOG.info("done with {}", users.get((Integer) index).get(1));
        }

        @Override
        public void fail(Object index) {
            due.add((Integer) index);
        }

        @Override
        public void declareOutputFields(OutputFieldsDeclarer declarer) {
            declarer.declare(new Fields("id", "name", "email", "age"));
        }
    }

    static final class WelcomeBolt extends BaseBasicBolt {
        @Override
        public void execute(Tuple user, BasicOutputCollector collector) {
            long id = ((Number) user.getValueByField("id")).longValue(); // an Integer or a Long, by its size
            LOG.info("welcome, {} ({})", user.getStringByField("name"), id);
        }

        @Override
        public void declareOutputFields(OutputFieldsDeclarer declarer) {}
    }
}
