package dev.ratelimit.testsupport;

import java.util.List;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/** A Redis Cluster of three shards, which goes on serving the others when it loses one. */
public final class RedisCluster implements AutoCloseable {
  public static final int SLOTS = 16_384;

  private static final int SHARDS = 3;

  private final int shards;
  private final List<RedisProcess> processes;

  private RedisCluster(int shards, int size) {
    this.shards = shards;
    processes = Stream.generate(RedisCluster::startNode).limit(size).toList();
    assignSlots();
    introduceNodes();
    attachReplicas();
    awaitOnEveryNode("cluster_state:ok");
  }

  public static RedisCluster start() {
    return new RedisCluster(SHARDS, SHARDS);
  }

  /** Starts one node with all slots. By host and port, it is an endpoint that enforces slots. */
  public static RedisCluster startOneShard() {
    return new RedisCluster(1, 1);
  }

  /** Starts a cluster with one replica for each shard. */
  public static RedisCluster startWithReplicas() {
    return new RedisCluster(SHARDS, 2 * SHARDS);
  }

  /** Returns every node as {@code host:port}. */
  public List<String> nodes() {
    return processes.stream().map(RedisProcess::address).toList();
  }

  public List<RedisProcess> processes() {
    return processes;
  }

  /** Returns the processes that started as primaries, in the order of their first slots. */
  public List<RedisProcess> primaries() {
    return processes.subList(0, shards);
  }

  /** Returns the processes that started as replicas, in the order of their primaries. */
  public List<RedisProcess> replicas() {
    return processes.subList(shards, processes.size());
  }

  public int slotOf(String key) {
    return Integer.parseInt(liveNode().command("CLUSTER", "KEYSLOT", key));
  }

  /** Returns the key's present primary. Asks the first running node, which must not be frozen. */
  public RedisProcess ownerOf(String key) {
    return ownerOfSlot(slotOf(key));
  }

  /** Moves the slots {@code first} to {@code last}, inclusive, with their keys, while serving. */
  public void moveSlots(int first, int last, RedisProcess source, RedisProcess target) {
    String sourceId = idOf(source);
    String targetId = idOf(target);
    try (RespConnection from = source.connect();
        RespConnection to = target.connect()) {
      for (int number = first; number <= last; number++) {
        String slot = String.valueOf(number);
        to.call("CLUSTER", "SETSLOT", slot, "IMPORTING", sourceId);
        from.call("CLUSTER", "SETSLOT", slot, "MIGRATING", targetId);
        moveKeys(slot, from, target);
        to.call("CLUSTER", "SETSLOT", slot, "NODE", targetId);
        from.call("CLUSTER", "SETSLOT", slot, "NODE", targetId);
      }
    }
    Poll.until("the move is known", () -> ownerOfSlot(last).equals(target));
  }

  @Override
  public void close() {
    processes.forEach(RedisProcess::close);
  }

  private static RedisProcess startNode() {
    return RedisProcess.start(
        "--cluster-enabled", "yes",
        "--cluster-node-timeout", "2000",
        "--cluster-require-full-coverage", "no",
        "--cluster-replica-validity-factor", "0");
  }

  private void assignSlots() {
    for (int shard = 0; shard < shards; shard++) {
      Stream<String> slots =
          IntStream.range(shard * SLOTS / shards, (shard + 1) * SLOTS / shards)
              .mapToObj(String::valueOf);
      processes
          .get(shard)
          .command(Stream.concat(Stream.of("CLUSTER", "ADDSLOTS"), slots).toArray(String[]::new));
      processes.get(shard).command("CLUSTER", "SET-CONFIG-EPOCH", String.valueOf(shard + 1));
    }
  }

  private void introduceNodes() {
    for (int i = 0; i < processes.size(); i++) {
      for (RedisProcess other : processes.subList(0, i)) {
        processes.get(i).command("CLUSTER", "MEET", other.host(), String.valueOf(other.port()));
      }
    }
    awaitOnEveryNode("cluster_slots_ok:" + SLOTS);
  }

  private void attachReplicas() {
    for (int shard = 0; shard < replicas().size(); shard++) {
      replicas().get(shard).command("CLUSTER", "REPLICATE", idOf(primaries().get(shard)));
    }
    for (RedisProcess replica : replicas()) {
      replica.awaitReplication();
      // Primaries vote only for a replica that they know as one.
      String id = idOf(replica);
      Poll.until(
          "every node knows the replica",
          () -> processes.stream().allMatch(node -> node.command("CLUSTER", "SLOTS").contains(id)));
    }
  }

  private void awaitOnEveryNode(String info) {
    Poll.until(
        "every node reports " + info,
        () -> processes.stream().allMatch(node -> node.command("CLUSTER", "INFO").contains(info)));
  }

  private static void moveKeys(String slot, RespConnection from, RedisProcess target) {
    // A migrating slot takes no new keys, so one listing finds them all.
    for (String key :
        from.call("CLUSTER", "GETKEYSINSLOT", slot, String.valueOf(Integer.MAX_VALUE))) {
      from.call("MIGRATE", target.host(), String.valueOf(target.port()), key, "0", "5000");
    }
  }

  private RedisProcess ownerOfSlot(int slot) {
    List<String> owners =
        liveNode()
            .command("CLUSTER", "NODES")
            .lines()
            .filter(line -> listsSlot(line, slot))
            .toList();
    return processes.stream()
        .filter(node -> owners.stream().anyMatch(line -> line.contains(node.address() + "@")))
        .findFirst()
        .orElseThrow(() -> new IllegalStateException("No node owns slot " + slot));
  }

  /** A line of CLUSTER NODES has eight fields, then slots such as "7" and ranges such as "9-20". */
  private static boolean listsSlot(String line, int slot) {
    return Stream.of(line.split(" "))
        .skip(8)
        .filter(field -> !field.startsWith("["))
        .map(range -> Stream.of(range.split("-")).mapToInt(Integer::parseInt).summaryStatistics())
        .anyMatch(range -> range.getMin() <= slot && slot <= range.getMax());
  }

  private RedisProcess liveNode() {
    return processes.stream().filter(RedisProcess::isAlive).findFirst().orElseThrow();
  }

  private static String idOf(RedisProcess node) {
    return node.command("CLUSTER", "MYID");
  }
}
