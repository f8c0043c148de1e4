package upspout.bench;

import java.util.Map;
import org.apache.storm.spout.ShellSpout;
import org.apache.storm.task.ShellBolt;
import org.apache.storm.topology.IRichBolt;
import org.apache.storm.topology.IRichSpout;
import org.apache.storm.topology.OutputFieldsDeclarer;
import org.apache.storm.topology.TopologyBuilder;
import org.apache.storm.tuple.Fields;

/** The same graphs, with each of the Go program's components as a shell component: one tuple a message. */
final class Multilang {
    private Multilang() {}

    static TopologyBuilder build(String program, String workload) {
        TopologyBuilder builder = new TopologyBuilder();
        if (workload.equals("wordcount")) {
            builder.setSpout("source", new GoSpout(program, workload, "source", "value"));
            builder.setBolt("split", new GoBolt(program, workload, "split", "value")).shuffleGrouping("source");
            builder.setBolt("count", new GoBolt(program, workload, "count"), 2).fieldsGrouping("split", new Fields("value"));
        } else {
            builder.setSpout("source", new GoSpout(program, workload, "source", "id", "name"));
            builder.setBolt("filter", new GoBolt(program, workload, "filter", "id", "name")).shuffleGrouping("source");
            builder.setBolt("count", new GoBolt(program, workload, "count")).shuffleGrouping("filter");
        }
        return builder;
    }

    static final class GoSpout extends ShellSpout implements IRichSpout {
        private final String[] fields;

        GoSpout(String program, String topology, String component, String... fields) {
            super(program, "storm", "multilang", topology + "/" + component);
            this.fields = fields;
            changeChildCWD(false);
        }

        @Override
        public void declareOutputFields(OutputFieldsDeclarer declarer) {
            declarer.declare(new Fields(fields));
        }

        @Override
        public Map<String, Object> getComponentConfiguration() {
            return null;
        }
    }

    static final class GoBolt extends ShellBolt implements IRichBolt {
        private final String[] fields;

        GoBolt(String program, String topology, String component, String... fields) {
            super(program, "storm", "multilang", topology + "/" + component);
            this.fields = fields;
            changeChildCWD(false);
        }

        @Override
        public void declareOutputFields(OutputFieldsDeclarer declarer) {
            declarer.declare(new Fields(fields));
        }

        @Override
        public Map<String, Object> getComponentConfiguration() {
            return null;
        }
    }
}
