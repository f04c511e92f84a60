package dev.ratelimit.bench;

import dev.ratelimit.testsupport.RedisProcess;
import java.util.function.Predicate;
import java.util.regex.Pattern;

/**
 * Runs the rows whose titles match any argument as a regular expression; with none, all. Arguments
 * that start with {@code who=} are {@link Workload}s to measure instead.
 */
public final class Main {

  private Main() {}

  public static void main(String[] args) throws Exception {
    Predicate<String> wanted = Pattern.compile("(?i)" + String.join("|", args)).asPredicate();
    System.out.printf(
        "%d cores, Java %s%n", Runtime.getRuntime().availableProcessors(), Runtime.version());
    try (RedisProcess redis = RedisProcess.start()) {
      var runner = new JmhRunner(redis);
      if (args.length > 0 && args[0].startsWith("who=")) {
        for (String words : args) {
          System.out.println(words + ": " + runner.measure(new Workload(words)));
        }
        return;
      }
      new Targets(runner, wanted).run();
      new Footprint(redis, wanted).run();
      new OverHttp(redis, wanted).run();
      new Survey(runner, redis, wanted).run();
    }
  }
}
