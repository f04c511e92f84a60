package dev.ratelimit.internal.store.redis.connection;

import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.springframework.data.redis.connection.ClusterSlotHashUtil;
import org.springframework.util.Assert;

/**
 * One server's view of which primary serves which slots. Outside a Cluster, one serves all.
 *
 * @param members all of a Cluster's nodes, replicas included
 */
record SlotMap(List<Range> ranges, List<Address> members) {

  private static final Pattern PRIMARY_IN_INFO =
      Pattern.compile("master_host:(\\S+)\\s+master_port:(\\d+)");

  record Range(int first, int last, Address primary) {}

  static SlotMap allAt(Address primary) {
    return new SlotMap(
        List.of(new Range(0, ClusterSlotHashUtil.SLOT_COUNT - 1, primary)), List.of());
  }

  /** Asks a server, with a command that the application's own client needs too. */
  static CompletableFuture<SlotMap> ask(Node node, Address asked, Layout layout) {
    return switch (layout.kind()) {
      case SINGLE -> CompletableFuture.completedFuture(allAt(asked));
      case PRIMARY_OR_REPLICA ->
          node.ask("INFO", "replication").thenApply(info -> fromInfo(info, asked));
      case LISTED_REPLICAS -> node.ask("ROLE").thenApply(role -> fromRole(role, asked));
      case SENTINEL ->
          node.ask("SENTINEL", "get-master-addr-by-name", layout.primaryName())
              .thenApply(address -> fromSentinel(address, layout.primaryName()));
      case CLUSTER -> node.ask("CLUSTER", "SLOTS").thenApply(slots -> fromCluster(slots, asked));
    };
  }

  private static SlotMap fromInfo(Reply info, Address asked) {
    Matcher primary = PRIMARY_IN_INFO.matcher(info.text(0));
    return allAt(
        primary.find() ? new Address(primary.group(1), Integer.parseInt(primary.group(2))) : asked);
  }

  private static SlotMap fromRole(Reply role, Address asked) {
    Assert.state(role.text(0).equals("master"), "None of the listed servers answers as a primary");
    return allAt(asked);
  }

  private static SlotMap fromSentinel(Reply address, String name) {
    Assert.state(address.size() == 2, () -> "Sentinel knows no primary '" + name + "'");
    return allAt(new Address(address.text(0), address.number(1)));
  }

  /** Each entry is a first slot, a last slot, their primary and then its replicas. */
  private static SlotMap fromCluster(Reply slots, Address asked) {
    Assert.state(slots.size() > 0, "The Cluster has no slots assigned");
    List<Range> ranges = new ArrayList<>();
    List<Address> members = new ArrayList<>();
    for (int i = 0; i < slots.size(); i++) {
      Reply entry = slots.list(i);
      int primary = members.size();
      for (int n = 2; n < entry.size(); n++) {
        members.add(asked.redirectedTo(entry.list(n).text(0), entry.list(n).number(1)));
      }
      ranges.add(new Range(entry.number(0), entry.number(1), members.get(primary)));
    }
    return new SlotMap(ranges, members.stream().distinct().toList());
  }
}
