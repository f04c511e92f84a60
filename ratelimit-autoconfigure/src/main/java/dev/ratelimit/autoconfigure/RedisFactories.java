package dev.ratelimit.autoconfigure;

import dev.ratelimit.internal.config.RedisUrl;
import dev.ratelimit.internal.rule.InvalidConfigurationException;
import javax.net.ssl.SSLParameters;
import org.springframework.data.redis.connection.RedisConnectionFactory;
import org.springframework.data.redis.connection.RedisStandaloneConfiguration;
import org.springframework.data.redis.connection.jedis.JedisClientConfiguration;
import org.springframework.data.redis.connection.jedis.JedisConnectionFactory;
import org.springframework.data.redis.connection.lettuce.LettuceClientConfiguration;
import org.springframework.data.redis.connection.lettuce.LettuceConnectionFactory;
import org.springframework.util.ClassUtils;

/**
 * Makes the factory for a Redis of the limiter's own. It is no bean, so Boot still makes its own.
 */
final class RedisFactories {

  private RedisFactories() {}

  static RedisConnectionFactory startFor(RedisUrl url) {
    var server = new RedisStandaloneConfiguration(url.host(), url.port());
    server.setDatabase(url.database());
    server.setUsername(url.user().isEmpty() ? null : url.user());
    server.setPassword(url.password());
    ClassLoader loader = RedisFactories.class.getClassLoader();
    if (ClassUtils.isPresent("io.lettuce.core.RedisClient", loader)) {
      return Lettuce.start(server, url.tls());
    }
    if (ClassUtils.isPresent("redis.clients.jedis.Jedis", loader)) {
      return Jedis.start(server, url.tls());
    }
    throw new InvalidConfigurationException(
        "ratelimit.redis.url",
        null,
        "the application has no client to connect with",
        "io.lettuce:lettuce-core or redis.clients:jedis among the dependencies");
  }

  /** Each client has a class, which is loaded only if that client is present. */
  private static final class Lettuce {
    static RedisConnectionFactory start(RedisStandaloneConfiguration server, boolean tls) {
      var client = LettuceClientConfiguration.builder();
      if (tls) {
        client.useSsl();
      }
      var factory = new LettuceConnectionFactory(server, client.build());
      factory.afterPropertiesSet();
      return factory;
    }
  }

  private static final class Jedis {
    static RedisConnectionFactory start(RedisStandaloneConfiguration server, boolean tls) {
      var client = JedisClientConfiguration.builder();
      if (tls) {
        // Jedis checks the host's name only when asked to.
        var checks = new SSLParameters();
        checks.setEndpointIdentificationAlgorithm("HTTPS");
        client.useSsl().sslParameters(checks);
      }
      var factory = new JedisConnectionFactory(server, client.build());
      factory.afterPropertiesSet();
      return factory;
    }
  }
}
