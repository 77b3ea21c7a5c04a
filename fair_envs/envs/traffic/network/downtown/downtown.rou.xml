<?xml version="1.0" encoding="UTF-8"?>
<routes>
    <vType id="bus" vClass="bus"/>

    <!-- Cars go straight through, or turn off. The street from left0 to right0 is the main road. -->
    <flow id="car-left0-right0" from="left0A0" to="B0right0" end="3600" probability="0.1" departLane="best" departSpeed="max"/>
    <flow id="car-left0-bottom1" from="left0A0" to="B0bottom1" end="3600" probability="0.01" departLane="best" departSpeed="max"/>
    <flow id="car-left0-top0" from="left0A0" to="A1top0" end="3600" probability="0.01" departLane="best" departSpeed="max"/>
    <flow id="car-right0-left0" from="right0B0" to="A0left0" end="3600" probability="0.1" departLane="best" departSpeed="max"/>
    <flow id="car-right0-top0" from="right0B0" to="A1top0" end="3600" probability="0.01" departLane="best" departSpeed="max"/>
    <flow id="car-right0-bottom1" from="right0B0" to="B0bottom1" end="3600" probability="0.01" departLane="best" departSpeed="max"/>
    <flow id="car-left1-right1" from="left1A1" to="B1right1" end="3600" probability="0.04" departLane="best" departSpeed="max"/>
    <flow id="car-left1-bottom0" from="left1A1" to="A0bottom0" end="3600" probability="0.01" departLane="best" departSpeed="max"/>
    <flow id="car-left1-top1" from="left1A1" to="B1top1" end="3600" probability="0.01" departLane="best" departSpeed="max"/>
    <flow id="car-right1-left1" from="right1B1" to="A1left1" end="3600" probability="0.04" departLane="best" departSpeed="max"/>
    <flow id="car-right1-top1" from="right1B1" to="B1top1" end="3600" probability="0.01" departLane="best" departSpeed="max"/>
    <flow id="car-right1-bottom0" from="right1B1" to="A0bottom0" end="3600" probability="0.01" departLane="best" departSpeed="max"/>
    <flow id="car-bottom0-top0" from="bottom0A0" to="A1top0" end="3600" probability="0.04" departLane="best" departSpeed="max"/>
    <flow id="car-bottom0-right1" from="bottom0A0" to="B1right1" end="3600" probability="0.01" departLane="best" departSpeed="max"/>
    <flow id="car-bottom0-left0" from="bottom0A0" to="A0left0" end="3600" probability="0.01" departLane="best" departSpeed="max"/>
    <flow id="car-top0-bottom0" from="top0A1" to="A0bottom0" end="3600" probability="0.04" departLane="best" departSpeed="max"/>
    <flow id="car-top0-left0" from="top0A1" to="A0left0" end="3600" probability="0.01" departLane="best" departSpeed="max"/>
    <flow id="car-top0-right1" from="top0A1" to="B1right1" end="3600" probability="0.01" departLane="best" departSpeed="max"/>
    <flow id="car-bottom1-top1" from="bottom1B0" to="B1top1" end="3600" probability="0.04" departLane="best" departSpeed="max"/>
    <flow id="car-bottom1-right0" from="bottom1B0" to="B0right0" end="3600" probability="0.01" departLane="best" departSpeed="max"/>
    <flow id="car-bottom1-left1" from="bottom1B0" to="A1left1" end="3600" probability="0.01" departLane="best" departSpeed="max"/>
    <flow id="car-top1-bottom1" from="top1B1" to="B0bottom1" end="3600" probability="0.04" departLane="best" departSpeed="max"/>
    <flow id="car-top1-left1" from="top1B1" to="A1left1" end="3600" probability="0.01" departLane="best" departSpeed="max"/>
    <flow id="car-top1-right0" from="top1B1" to="B0right0" end="3600" probability="0.01" departLane="best" departSpeed="max"/>

    <!-- A bus line crosses the main road, once in four minutes each way on average. -->
    <flow id="bus-bottom0-top0" from="bottom0A0" to="A1top0" end="3600" probability="0.0042" departLane="best" departSpeed="max" type="bus"/>
    <flow id="bus-top0-bottom0" from="top0A1" to="A0bottom0" end="3600" probability="0.0042" departLane="best" departSpeed="max" type="bus"/>

    <!-- Most pedestrians cross the main road. -->
    <personFlow id="walk-left0-right0" end="3600" probability="0.01" departPos="50"><walk from="left0A0" to="B0right0" arrivalPos="50"/></personFlow>
    <personFlow id="walk-right0-left0" end="3600" probability="0.01" departPos="50"><walk from="right0B0" to="A0left0" arrivalPos="50"/></personFlow>
    <personFlow id="walk-left1-right1" end="3600" probability="0.01" departPos="50"><walk from="left1A1" to="B1right1" arrivalPos="50"/></personFlow>
    <personFlow id="walk-right1-left1" end="3600" probability="0.01" departPos="50"><walk from="right1B1" to="A1left1" arrivalPos="50"/></personFlow>
    <personFlow id="walk-bottom0-top0" end="3600" probability="0.03" departPos="50"><walk from="bottom0A0" to="A1top0" arrivalPos="50"/></personFlow>
    <personFlow id="walk-top0-bottom0" end="3600" probability="0.03" departPos="50"><walk from="top0A1" to="A0bottom0" arrivalPos="50"/></personFlow>
    <personFlow id="walk-bottom1-top1" end="3600" probability="0.03" departPos="50"><walk from="bottom1B0" to="B1top1" arrivalPos="50"/></personFlow>
    <personFlow id="walk-top1-bottom1" end="3600" probability="0.03" departPos="50"><walk from="top1B1" to="B0bottom1" arrivalPos="50"/></personFlow>
</routes>
