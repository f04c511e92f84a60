package dev.ratelimit.it.policy;

import java.lang.annotation.Retention;
import java.lang.annotation.RetentionPolicy;
import org.junit.jupiter.api.extension.ExtendWith;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

/** Runs a test on each store, through the filter and through the annotation. */
@Retention(RetentionPolicy.RUNTIME)
@ParameterizedTest
@MethodSource("dev.ratelimit.it.policy.Site#storesAndWays")
@ExtendWith(Site.Afresh.class)
@interface EachStoreAndWay {}
