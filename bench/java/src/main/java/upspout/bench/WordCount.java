package upspout.bench;

import java.util.HashMap;
import java.util.Map;
import java.util.Random;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.apache.storm.spout.SpoutOutputCollector;
import org.apache.storm.task.TopologyContext;
import org.apache.storm.topology.BasicOutputCollector;
import org.apache.storm.topology.OutputFieldsDeclarer;
import org.apache.storm.topology.TopologyBuilder;
import org.apache.storm.topology.base.BaseBasicBolt;
import org.apache.storm.tuple.Fields;
import org.apache.storm.tuple.Tuple;
import org.apache.storm.tuple.Values;

/** Sentences of 10 words out of 10,000, split, and counted by word on two tasks. */
final class WordCount {
    private WordCount() {}

    static TopologyBuilder build() {
        TopologyBuilder builder = new TopologyBuilder();
        builder.setSpout("source", new SentenceSpout());
        builder.setBolt("split", new SplitBolt()).shuffleGrouping("source");
        builder.setBolt("count", new CountBolt(), 2).fieldsGrouping("split", new Fields("word"));
        return builder;
    }

    static final class SentenceSpout extends PacedSpout {
        private transient String[] sentences;

        @Override
        public void open(Map<String, Object> conf, TopologyContext context, SpoutOutputCollector collector) {
            super.open(conf, context, collector);
            Random random = new Random(1);
            String[] words = Stream
                .generate(() -> random.ints(4 + random.nextInt(5), 'a', 'z' + 1).mapToObj(Character::toString).collect(Collectors.joining()))
                .limit(10_000).toArray(String[]::new);
            sentences = Stream
                .generate(() -> random.ints(10, 0, words.length).mapToObj(n -> words[n]).collect(Collectors.joining(" ")))
                .limit(1 << 16).toArray(String[]::new);
        }

        @Override
        Values values(long id) {
            return new Values(sentences[(int) (id % sentences.length)]);
        }

        @Override
        public void declareOutputFields(OutputFieldsDeclarer declarer) {
            declarer.declare(new Fields("sentence"));
        }
    }

    static final class SplitBolt extends BaseBasicBolt {
        @Override
        public void execute(Tuple input, BasicOutputCollector collector) {
            for (String word : input.getString(0).split(" ")) {
                collector.emit(new Values(word));
            }
        }

        @Override
        public void declareOutputFields(OutputFieldsDeclarer declarer) {
            declarer.declare(new Fields("word"));
        }
    }

    static final class CountBolt extends BaseBasicBolt {
        private transient Map<String, Long> counts;
        private transient Probe.Counter counted;

        @Override
        public void prepare(Map<String, Object> conf, TopologyContext context) {
            counts = new HashMap<>();
            counted = Services.bean(Probe.class).newSinkCounter();
        }

        @Override
        public void execute(Tuple input, BasicOutputCollector collector) {
            counts.merge(input.getString(0), 1L, Long::sum);
            counted.increment();
        }

        @Override
        public void declareOutputFields(OutputFieldsDeclarer declarer) {}
    }
}
