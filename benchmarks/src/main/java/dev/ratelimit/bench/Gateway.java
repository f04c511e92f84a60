package dev.ratelimit.bench;

import java.util.Map;
import org.springframework.boot.reactor.netty.NettyReactiveWebServerFactory;
import org.springframework.cloud.gateway.filter.ratelimit.KeyResolver;
import org.springframework.context.ApplicationContext;
import org.springframework.context.annotation.Bean;
import org.springframework.web.bind.annotation.GetMapping;
import org.springframework.web.bind.annotation.RestController;
import reactor.core.publisher.Mono;

/** The gateway that wrk calls. Its one route answers by itself, so that no upstream is timed. */
@RestController
public class Gateway {
  private static final String PREFIX = "spring.cloud.gateway.server.webflux.";

  private final ApplicationContext context;

  Gateway(ApplicationContext context) {
    this.context = context;
  }

  public static void main(String[] args) {
    App.start(new Workload(args[0]), true, Gateway.class);
  }

  static void addSettings(Workload workload, Map<String, Object> settings) {
    settings.put("spring.cloud.compatibility-verifier.enabled", false);
    settings.put(PREFIX + "enabled", workload.has("gateway"));
    settings.put(PREFIX + "redis.enabled", workload.has("gateway"));
    settings.put(PREFIX + "metrics.enabled", false);
    settings.put(PREFIX + "observability.enabled", false);
    settings.put(PREFIX + "route-filter-cache-enabled", true);
    String route = PREFIX + "routes[0].";
    settings.put(route + "id", "api");
    settings.put(route + "uri", "no://op");
    settings.put(route + "predicates[0]", "Path=/api/**");
    settings.put(route + "filters[0]", "SetStatus=200");
    if (workload.get("who", "").equals("request-rate-limiter")) {
      settings.put(route + "filters[1].name", "RequestRateLimiter");
      settings.put(route + "filters[1].args[redis-rate-limiter.replenishRate]", 1000);
      settings.put(route + "filters[1].args[redis-rate-limiter.burstCapacity]", 1_000_000);
    }
  }

  @GetMapping("/void")
  long voidDecisions() {
    return App.voidDecisions(context);
  }

  @Bean
  static KeyResolver byHeader() {
    return exchange ->
        Mono.justOrEmpty(exchange.getRequest().getHeaders().getFirst(Server.KEY_HEADER));
  }

  /** Boot would otherwise choose Tomcat, which is on the class path too. */
  @Bean
  static NettyReactiveWebServerFactory netty() {
    return new NettyReactiveWebServerFactory();
  }
}
