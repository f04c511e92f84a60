package dev.ratelimit.bench;

import com.zaxxer.hikari.HikariDataSource;
import io.micrometer.core.instrument.Counter;
import io.micrometer.core.instrument.MeterRegistry;
import java.util.HashMap;
import java.util.Map;
import java.util.stream.Stream;
import org.springframework.boot.WebApplicationType;
import org.springframework.boot.autoconfigure.EnableAutoConfiguration;
import org.springframework.boot.builder.SpringApplicationBuilder;
import org.springframework.context.ApplicationContext;
import org.springframework.context.ConfigurableApplicationContext;
import org.springframework.context.support.GenericApplicationContext;

/** An application with the starter and its meters, configured as a workload says. */
@EnableAutoConfiguration
class App {

  static final String RULE = "api";
  static final String PATH = "/api/orders/42";

  static ConfigurableApplicationContext start(Workload workload, boolean web, Class<?>... beans) {
    Map<String, Object> settings = new HashMap<>();
    settings.put("spring.application.name", "bench");
    settings.put("spring.main.banner-mode", "off");
    settings.put("logging.level.root", "error");
    settings.put("server.address", "127.0.0.1");
    settings.put("server.port", workload.number("http", 0));
    settings.put("server.tomcat.max-keep-alive-requests", -1);
    settings.put("management.observations.enable.all", false);
    settings.put("spring.data.redis.host", "127.0.0.1");
    settings.put("spring.data.redis.port", workload.port());
    settings.put("spring.data.redis.client-type", workload.get("client", "lettuce"));
    if (!workload.get("cluster", "").isEmpty()) {
      settings.put("spring.data.redis.cluster.nodes", workload.get("cluster", ""));
    }
    settings.put("ratelimit.enabled", workload.isOurs());
    if (workload.number("partitions", 0) > 0) {
      settings.put("ratelimit.redis.partitions", workload.number("partitions", 0));
    }
    settings.put("ratelimit.store", workload.get("store", "memory"));
    settings.put("ratelimit.memory.max-keys", workload.number("room", 4_000_000));
    settings.put("ratelimit.trusted-proxies", workload.has("proxy") ? "10.0.0.0/8" : "");
    int matching = workload.number("matching", 1);
    for (int i = 0; i < workload.number("rules", 1); i++) {
      String prefix = "ratelimit.rules." + (i == 0 ? RULE : RULE + i) + ".";
      String paths = i < matching ? "/api/**" : "/service" + i + "/*/items/**";
      settings.put(prefix + "paths", paths);
      rule(workload).forEach((name, value) -> settings.put(prefix + name, value));
    }
    Metering.addSettings(workload, settings);
    Gateway.addSettings(workload, settings);
    SpringPeers.addSettings(workload, settings);
    WebApplicationType stack =
        workload.has("gateway") ? WebApplicationType.REACTIVE : WebApplicationType.SERVLET;
    return new SpringApplicationBuilder(App.class)
        .sources(beans)
        .initializers(
            (GenericApplicationContext context) -> {
              if (workload.onSql()) {
                context.registerBean(HikariDataSource.class, () -> SqlPeers.pool(workload));
              }
            })
        .web(web ? stack : WebApplicationType.NONE)
        .properties(settings)
        .run();
  }

  private static Map<String, Object> rule(Workload workload) {
    String algorithm = workload.get("algorithm", "sliding-window");
    boolean bucket = algorithm.endsWith("bucket");
    Map<String, Object> rule = new HashMap<>();
    rule.put("algorithm", algorithm);
    rule.put("key", workload.get("key", "ip-address"));
    rule.put("limit", bucket ? workload.refillPerDay() : workload.burst());
    rule.put("window", bucket ? "1d" : workload.get("window", "1m"));
    if (bucket) {
      rule.put("burst", workload.burst());
    }
    if (algorithm.equals("leaky-bucket")) {
      rule.put("max-wait", "366d");
    }
    if (!workload.get("lease", "0").equals("0")) {
      rule.put("lease", workload.get("lease", "0"));
    }
    if (workload.has("tiers")) {
      rule.put("tier-by", "header:X-Plan");
      rule.put("tiers.free.limit", 10);
      rule.put("tiers.pro.limit", 900_000_000);
    }
    if (workload.has("cost")) {
      rule.put("cost", "#request.method == 'GET' ? 2 : 5");
    }
    if (workload.has("failures")) {
      rule.put("count", "failures");
    }
    return rule;
  }

  /** A decision by the failure policy, or by memory in a shared store's place, voids the run. */
  static long voidDecisions(ApplicationContext context) {
    MeterRegistry meters = context.getBean(MeterRegistry.class);
    return (long)
        Stream.of(
                meters.find("ratelimit.decisions").tag("outcome", "failed-open"),
                meters.find("ratelimit.fallbacks"))
            .flatMap(search -> search.counters().stream())
            .mapToDouble(Counter::count)
            .sum();
  }
}
