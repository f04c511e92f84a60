package dev.ratelimit.sample;

import dev.ratelimit.testsupport.SharedRedis;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;

/** Two instances on one Redis. */
class PaidApiOnRedisTest extends PaidApiContract {

  @Override
  List<Instance> start(Map<String, Object> beans) {
    return Stream.generate(() -> Instance.onRedis(SharedRedis.host(), SharedRedis.port(), beans))
        .limit(2)
        .toList();
  }

  @Override
  String store() {
    return "redis";
  }
}
