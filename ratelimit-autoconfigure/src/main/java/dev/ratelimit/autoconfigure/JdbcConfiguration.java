package dev.ratelimit.autoconfigure;

import dev.ratelimit.RateLimitClock;
import dev.ratelimit.internal.config.RateLimitProperties;
import dev.ratelimit.internal.rule.InvalidConfigurationException;
import dev.ratelimit.internal.rule.StoreType;
import dev.ratelimit.internal.store.guard.SharedStore;
import dev.ratelimit.internal.store.jdbc.JdbcSettings;
import dev.ratelimit.internal.store.jdbc.JdbcStore;
import dev.ratelimit.internal.store.jdbc.UnusableDatabaseException;
import javax.sql.DataSource;
import org.jspecify.annotations.Nullable;
import org.springframework.beans.factory.NoUniqueBeanDefinitionException;
import org.springframework.beans.factory.ObjectProvider;
import org.springframework.beans.factory.config.ConfigurableListableBeanFactory;
import org.springframework.boot.autoconfigure.condition.ConditionalOnClass;
import org.springframework.boot.sql.init.dependency.DependsOnDatabaseInitialization;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.Configuration;
import org.springframework.context.annotation.Lazy;

/** The SQL store, for an application that has Spring's JDBC support. */
@Configuration(proxyBeanMethods = false)
@ConditionalOnClass(name = "org.springframework.jdbc.core.JdbcTemplate")
final class JdbcConfiguration {

  private static final String OWN_DATA_SOURCE = "rateLimitDataSource";

  /** Exists only after Flyway, Liquibase and the application's scripts have run. */
  record MigratedDatabase() {}

  @Bean
  @Lazy
  @DependsOnDatabaseInitialization
  MigratedDatabase rateLimitMigratedDatabase() {
    return new MigratedDatabase();
  }

  @Bean
  StoreOpener rateLimitJdbcOpener(
      Settings settings,
      ObjectProvider<RateLimitClock> clock,
      ConfigurableListableBeanFactory beans) {
    return new StoreOpener(StoreType.JDBC, () -> open(settings, clock.getIfAvailable(), beans));
  }

  private static @Nullable SharedStore open(
      Settings settings, @Nullable RateLimitClock clock, ConfigurableListableBeanFactory beans) {
    DataSource dataSource = dataSourceOf(beans);
    if (dataSource == null) {
      return null;
    }
    // A migration may create the table, and Flyway refuses a new schema that already has one.
    beans.getBean(MigratedDatabase.class);
    // Leases go back at shutdown, so the pool must be closed after the stores.
    for (String name : beans.getBeanNamesForType(DataSource.class)) {
      beans.registerDependentBean(name, "rateLimitStores");
    }
    RateLimitProperties.Jdbc jdbc = settings.properties().jdbc();
    try {
      return new JdbcStore(
          dataSource,
          new JdbcSettings(
              jdbc.table(), settings.jdbcKeyPrefix(), jdbc.timeout(), jdbc.localRefusals(), clock));
    } catch (UnusableDatabaseException e) {
      throw mistake(e.problem(), e.accepted());
    }
  }

  private static @Nullable DataSource dataSourceOf(ConfigurableListableBeanFactory beans) {
    if (beans.containsBean(OWN_DATA_SOURCE)) {
      return beans.getBean(OWN_DATA_SOURCE, DataSource.class);
    }
    try {
      return beans.getBeanProvider(DataSource.class).getIfAvailable();
    } catch (NoUniqueBeanDefinitionException e) {
      throw mistake(
          "there are several DataSource beans, " + e.getBeanNamesFound(),
          "one that is @Primary, or one named " + OWN_DATA_SOURCE);
    }
  }

  private static InvalidConfigurationException mistake(String problem, String accepted) {
    return new InvalidConfigurationException("The rate limiter's store", "jdbc", problem, accepted);
  }
}
