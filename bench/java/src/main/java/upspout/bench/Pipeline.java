package upspout.bench;

import java.util.Map;
import org.apache.storm.task.TopologyContext;
import org.apache.storm.topology.BasicOutputCollector;
import org.apache.storm.topology.OutputFieldsDeclarer;
import org.apache.storm.topology.TopologyBuilder;
import org.apache.storm.topology.base.BaseBasicBolt;
import org.apache.storm.tuple.Fields;
import org.apache.storm.tuple.Tuple;
import org.apache.storm.tuple.Values;

/** Records, a filter that asks a service, and a counting sink. */
final class Pipeline {
    private Pipeline() {}

    static TopologyBuilder build(int nameLength) {
        TopologyBuilder builder = new TopologyBuilder();
        builder.setSpout("source", new RecordSpout(nameLength));
        builder.setBolt("filter", new FilterBolt()).shuffleGrouping("source");
        builder.setBolt("count", new CountBolt()).shuffleGrouping("filter");
        return builder;
    }

    static class RecordSpout extends PacedSpout {
        private final String name;

        RecordSpout(int nameLength) {
            name = "x".repeat(nameLength);
        }

        @Override
        Values values(long id) {
            return new Values(id, name);
        }

        @Override
        public void declareOutputFields(OutputFieldsDeclarer declarer) {
            declarer.declare(new Fields("id", "name"));
        }
    }

    static final class FilterBolt extends BaseBasicBolt {
        private transient Services.FilterService filter;

        @Override
        public void prepare(Map<String, Object> conf, TopologyContext context) {
            filter = Services.bean(Services.FilterService.class);
        }

        @Override
        public void execute(Tuple input, BasicOutputCollector collector) {
            if (filter.allows(input.getLong(0))) {
                collector.emit(input.getValues());
            }
        }

        @Override
        public void declareOutputFields(OutputFieldsDeclarer declarer) {
            declarer.declare(new Fields("id", "name"));
        }
    }

    static final class CountBolt extends BaseBasicBolt {
        private transient Probe.Counter counted;

        @Override
        public void prepare(Map<String, Object> conf, TopologyContext context) {
            counted = Services.bean(Probe.class).newSinkCounter();
        }

        @Override
        public void execute(Tuple input, BasicOutputCollector collector) {
            counted.increment();
        }

        @Override
        public void declareOutputFields(OutputFieldsDeclarer declarer) {}
    }
}
