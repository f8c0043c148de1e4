package upspout.bench;

import org.apache.storm.Config;
import org.apache.storm.LocalCluster;
import org.apache.storm.StormSubmitter;
import org.apache.storm.topology.TopologyBuilder;

/**
 * Starts a workload, which is pipeline, wordcount, large or one of the {@link Shapes}.
 *
 * <pre>
 * java NAME WORKLOAD WORKERS               submits it, written in Java
 * unbatched NAME WORKLOAD WORKERS          the same, tuned for latency at a low rate
 * multilang NAME WORKLOAD WORKERS PROGRAM  submits it, as shell components of the Go program
 * local                                    runs pipeline in Storm's local mode, until it is killed
 * </pre>
 */
public final class Main {
    private Main() {}

    public static void main(String[] args) throws Exception {
        if (args[0].equals("local")) {
            new LocalCluster().submitTopology("pipeline", new Config(), inJava("pipeline").createTopology());
            Thread.currentThread().join();
        }
        String workload = args[2];
        int workers = Integer.parseInt(args[3]);
        if (args[0].equals("multilang")) {
            StormSubmitter.submitTopology(args[1], forMultilang(workers), Multilang.build(args[4], workload).createTopology());
        } else {
            Config conf = args[0].equals("unbatched") ? settings(workers, 1, 1, 5000, 1000) : tuned(workload, workers);
            StormSubmitter.submitTopology(args[1], conf, inJava(workload).createTopology());
        }
    }

    private static TopologyBuilder inJava(String workload) {
        return switch (workload) {
            case "pipeline" -> Pipeline.build(9);
            case "large" -> Pipeline.build(1024);
            case "wordcount" -> WordCount.build();
            default -> Shapes.build(workload);
        };
    }

    /** The settings that a sweep on two cores found best for each workload. The shapes on one worker had no sweep. */
    private static Config tuned(String workload, int workers) {
        Config conf = switch (workload + "/" + workers) {
            case "pipeline/1", "large/1" -> settings(workers, 500, 1, 20_000, 0);
            case "pipeline/2" -> settings(workers, 500, 500, 30_000, 1000);
            case "wordcount/1" -> settings(workers, 500, 1, 5000, 0);
            case "wordcount/2" -> settings(workers, 100, 500, 5000, 0);
            case "large/2" -> settings(workers, 100, 100, 10_000, 0);
            case "chain/2", "fanout/2", "skewed/2" -> settings(workers, 100, 100, 10_000, 0);
            case "tasks/2" -> settings(workers, 100, 500, 30_000, 0);
            case "sleep/1" -> settings(workers, 10, 1, 5000, 0);
            case "held/1" -> settings(workers, 500, 1, 20_000, 0);
            case "failures/1" -> settings(workers, 100, 1, 5000, 0);
            default -> throw new IllegalArgumentException(workload + " is not tuned for " + workers + " workers");
        };
        conf.put(Config.TOPOLOGY_WORKER_CHILDOPTS, "-Xmx2g -XX:+UseParallelGC");
        return conf;
    }

    /** A shell bolt emits from a second thread, which rules out Storm's batches. */
    private static Config forMultilang(int workers) {
        Config conf = settings(workers, 1, 1, 5000, 0);
        conf.put(Config.TOPOLOGY_SHELLBOLT_MAX_PENDING, 1000);
        return conf;
    }

    private static Config settings(int workers, int producerBatch, int transferBatch, int maxPending, int spins) {
        Config conf = new Config();
        conf.setNumWorkers(workers);
        conf.setMaxSpoutPending(maxPending);
        conf.setStatsSampleRate(0.001);
        conf.put(Config.TOPOLOGY_DISABLE_LOADAWARE_MESSAGING, true);
        conf.put(Config.TOPOLOGY_PRODUCER_BATCH_SIZE, producerBatch);
        conf.put(Config.TOPOLOGY_TRANSFER_BATCH_SIZE, transferBatch);
        conf.put(Config.TOPOLOGY_BOLT_WAIT_PROGRESSIVE_LEVEL2_COUNT, spins);
        return conf;
    }
}
