package dev.ratelimit.sample;

import dev.ratelimit.testsupport.Ports;
import java.util.List;
import java.util.Map;

/** One instance, with no Redis to reach. */
class PaidApiInMemoryTest extends PaidApiContract {

  @Override
  List<Instance> start(Map<String, Object> beans) {
    return List.of(new Instance(beans, "spring.data.redis.port=" + Ports.free()));
  }

  @Override
  String store() {
    return "memory";
  }
}
