"""One module for each lesson, whose `EXERCISES` are what `irviz.course.check` grades."""
