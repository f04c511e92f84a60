package dev.ratelimit.sample;

import dev.ratelimit.algorithm.Algorithm;
import org.springframework.boot.test.autoconfigure.web.servlet.WebMvcTest;
import org.springframework.context.annotation.ComponentScan.Filter;
import org.springframework.context.annotation.FilterType;

/** Boot 3 gives a library no way to add the application's own beans to a slice. */
@WebMvcTest(
    controllers = ApiController.class,
    includeFilters = @Filter(type = FilterType.ASSIGNABLE_TYPE, classes = Algorithm.class))
class Boot3SliceTest extends SliceContract {}
