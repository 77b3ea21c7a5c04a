<?xml version="1.0" encoding="UTF-8"?>

<!-- Built by Eclipse SUMO netconvert 1.29.0 from the three files beside this one, with the options
     no-turnarounds, offset.disable-normalization, tls.layout=opposites, tls.left-green.time=6
     and tls.minor-left.max-speed=0. -->

<net version="1.20" junctionCornerDetail="5" limitTurnSpeed="5.50" xmlns:xsi="http://www.w3.org/2001/XMLSchema-instance" xsi:noNamespaceSchemaLocation="http://sumo.dlr.de/xsd/net_file.xsd">

    <location netOffset="0.00,0.00" convBoundary="-210.40,-210.40,210.40,210.40" origBoundary="-210.40,-210.40,210.40,210.40" projParameter="!"/>

    <edge id=":centre_0" function="internal">
        <lane id=":centre_0_0" index="0" speed="6.51" length="9.03" shape="-4.80,10.40 -5.15,7.95 -6.20,6.20 -7.95,5.15 -10.40,4.80"/>
    </edge>
    <edge id=":centre_1" function="internal">
        <lane id=":centre_1_0" index="0" speed="13.89" length="20.80" shape="-4.80,10.40 -4.80,-10.40"/>
    </edge>
    <edge id=":centre_2" function="internal">
        <lane id=":centre_2_0" index="0" speed="9.26" length="10.42" shape="-1.60,10.40 -0.85,5.15 1.40,1.40 2.04,1.02"/>
    </edge>
    <edge id=":centre_12" function="internal">
        <lane id=":centre_12_0" index="0" speed="9.26" length="8.93" shape="2.04,1.02 5.15,-0.85 10.40,-1.60"/>
    </edge>
    <edge id=":centre_3" function="internal">
        <lane id=":centre_3_0" index="0" speed="6.51" length="9.03" shape="10.40,4.80 7.95,5.15 6.20,6.20 5.15,7.95 4.80,10.40"/>
    </edge>
    <edge id=":centre_4" function="internal">
        <lane id=":centre_4_0" index="0" speed="13.89" length="20.80" shape="10.40,4.80 -10.40,4.80"/>
    </edge>
    <edge id=":centre_5" function="internal">
        <lane id=":centre_5_0" index="0" speed="9.26" length="10.42" shape="10.40,1.60 5.15,0.85 1.40,-1.40 1.02,-2.04"/>
    </edge>
    <edge id=":centre_13" function="internal">
        <lane id=":centre_13_0" index="0" speed="9.26" length="8.93" shape="1.02,-2.04 -0.85,-5.15 -1.60,-10.40"/>
    </edge>
    <edge id=":centre_6" function="internal">
        <lane id=":centre_6_0" index="0" speed="6.51" length="9.03" shape="4.80,-10.40 5.15,-7.95 6.20,-6.20 7.95,-5.15 10.40,-4.80"/>
    </edge>
    <edge id=":centre_7" function="internal">
        <lane id=":centre_7_0" index="0" speed="13.89" length="20.80" shape="4.80,-10.40 4.80,10.40"/>
    </edge>
    <edge id=":centre_8" function="internal">
        <lane id=":centre_8_0" index="0" speed="9.26" length="10.42" shape="1.60,-10.40 0.85,-5.15 -1.40,-1.40 -2.04,-1.02"/>
    </edge>
    <edge id=":centre_14" function="internal">
        <lane id=":centre_14_0" index="0" speed="9.26" length="8.93" shape="-2.04,-1.02 -5.15,0.85 -10.40,1.60"/>
    </edge>
    <edge id=":centre_9" function="internal">
        <lane id=":centre_9_0" index="0" speed="6.51" length="9.03" shape="-10.40,-4.80 -7.95,-5.15 -6.20,-6.20 -5.15,-7.95 -4.80,-10.40"/>
    </edge>
    <edge id=":centre_10" function="internal">
        <lane id=":centre_10_0" index="0" speed="13.89" length="20.80" shape="-10.40,-4.80 10.40,-4.80"/>
    </edge>
    <edge id=":centre_11" function="internal">
        <lane id=":centre_11_0" index="0" speed="9.26" length="10.42" shape="-10.40,-1.60 -5.15,-0.85 -1.40,1.40 -1.02,2.04"/>
    </edge>
    <edge id=":centre_15" function="internal">
        <lane id=":centre_15_0" index="0" speed="9.26" length="8.93" shape="-1.02,2.04 0.85,5.15 1.60,10.40"/>
    </edge>

    <edge id="east_in" from="east_start" to="centre" priority="-1" length="200.00">
        <lane id="east_in_0" index="0" speed="13.89" length="200.00" shape="210.40,4.80 10.40,4.80"/>
        <lane id="east_in_1" index="1" speed="13.89" length="200.00" shape="210.40,1.60 10.40,1.60"/>
    </edge>
    <edge id="east_out" from="centre" to="east_end" priority="-1" length="50.00">
        <lane id="east_out_0" index="0" speed="13.89" length="50.00" shape="10.40,-4.80 60.40,-4.80"/>
        <lane id="east_out_1" index="1" speed="13.89" length="50.00" shape="10.40,-1.60 60.40,-1.60"/>
    </edge>
    <edge id="north_in" from="north_start" to="centre" priority="-1" length="200.00">
        <lane id="north_in_0" index="0" speed="13.89" length="200.00" shape="-4.80,210.40 -4.80,10.40"/>
        <lane id="north_in_1" index="1" speed="13.89" length="200.00" shape="-1.60,210.40 -1.60,10.40"/>
    </edge>
    <edge id="north_out" from="centre" to="north_end" priority="-1" length="50.00">
        <lane id="north_out_0" index="0" speed="13.89" length="50.00" shape="4.80,10.40 4.80,60.40"/>
        <lane id="north_out_1" index="1" speed="13.89" length="50.00" shape="1.60,10.40 1.60,60.40"/>
    </edge>
    <edge id="south_in" from="south_start" to="centre" priority="-1" length="200.00">
        <lane id="south_in_0" index="0" speed="13.89" length="200.00" shape="4.80,-210.40 4.80,-10.40"/>
        <lane id="south_in_1" index="1" speed="13.89" length="200.00" shape="1.60,-210.40 1.60,-10.40"/>
    </edge>
    <edge id="south_out" from="centre" to="south_end" priority="-1" length="50.00">
        <lane id="south_out_0" index="0" speed="13.89" length="50.00" shape="-4.80,-10.40 -4.80,-60.40"/>
        <lane id="south_out_1" index="1" speed="13.89" length="50.00" shape="-1.60,-10.40 -1.60,-60.40"/>
    </edge>
    <edge id="west_in" from="west_start" to="centre" priority="-1" length="200.00">
        <lane id="west_in_0" index="0" speed="13.89" length="200.00" shape="-210.40,-4.80 -10.40,-4.80"/>
        <lane id="west_in_1" index="1" speed="13.89" length="200.00" shape="-210.40,-1.60 -10.40,-1.60"/>
    </edge>
    <edge id="west_out" from="centre" to="west_end" priority="-1" length="50.00">
        <lane id="west_out_0" index="0" speed="13.89" length="50.00" shape="-10.40,4.80 -60.40,4.80"/>
        <lane id="west_out_1" index="1" speed="13.89" length="50.00" shape="-10.40,1.60 -60.40,1.60"/>
    </edge>

    <tlLogic id="centre" type="static" programID="0" offset="0">
        <phase duration="33" state="GGrrrrGGrrrr"/>
        <phase duration="3"  state="yyrrrryyrrrr"/>
        <phase duration="6"  state="rrGrrrrrGrrr"/>
        <phase duration="3"  state="rryrrrrryrrr"/>
        <phase duration="33" state="rrrGGrrrrGGr"/>
        <phase duration="3"  state="rrryyrrrryyr"/>
        <phase duration="6"  state="rrrrrGrrrrrG"/>
        <phase duration="3"  state="rrrrryrrrrry"/>
    </tlLogic>

    <junction id="centre" type="traffic_light" x="0.00" y="0.00" incLanes="north_in_0 north_in_1 east_in_0 east_in_1 south_in_0 south_in_1 west_in_0 west_in_1" intLanes=":centre_0_0 :centre_1_0 :centre_12_0 :centre_3_0 :centre_4_0 :centre_13_0 :centre_6_0 :centre_7_0 :centre_14_0 :centre_9_0 :centre_10_0 :centre_15_0" shape="-6.40,10.40 6.40,10.40 6.84,8.18 7.40,7.40 8.18,6.84 9.18,6.51 10.40,6.40 10.40,-6.40 8.18,-6.84 7.40,-7.40 6.84,-8.18 6.51,-9.18 6.40,-10.40 -6.40,-10.40 -6.84,-8.18 -7.40,-7.40 -8.18,-6.84 -9.18,-6.51 -10.40,-6.40 -10.40,6.40 -8.18,6.84 -7.40,7.40 -6.84,8.18 -6.51,9.18">
        <request index="0"  response="000000000000" foes="000000010000" cont="0"/>
        <request index="1"  response="100000000000" foes="111100010000" cont="0"/>
        <request index="2"  response="100010100000" foes="100010110000" cont="1"/>
        <request index="3"  response="000010000000" foes="000010000000" cont="0"/>
        <request index="4"  response="000010000111" foes="100010000111" cont="0"/>
        <request index="5"  response="010110000100" foes="010110000100" cont="1"/>
        <request index="6"  response="000000000000" foes="010000000000" cont="0"/>
        <request index="7"  response="000000100000" foes="010000111100" cont="0"/>
        <request index="8"  response="100000100010" foes="110000100010" cont="1"/>
        <request index="9"  response="000000000010" foes="000000000010" cont="0"/>
        <request index="10" response="000111000010" foes="000111100010" cont="0"/>
        <request index="11" response="000100010110" foes="000100010110" cont="1"/>
    </junction>
    <junction id="east_end" type="dead_end" x="60.40" y="0.00" incLanes="east_out_0 east_out_1" intLanes="" shape="60.40,-6.40 60.40,0.00"/>
    <junction id="east_start" type="dead_end" x="210.40" y="0.00" incLanes="" intLanes="" shape="210.40,0.00 210.40,6.40"/>
    <junction id="north_end" type="dead_end" x="0.00" y="60.40" incLanes="north_out_0 north_out_1" intLanes="" shape="6.40,60.40 0.00,60.40"/>
    <junction id="north_start" type="dead_end" x="0.00" y="210.40" incLanes="" intLanes="" shape="0.00,210.40 -6.40,210.40"/>
    <junction id="south_end" type="dead_end" x="0.00" y="-60.40" incLanes="south_out_0 south_out_1" intLanes="" shape="-6.40,-60.40 0.00,-60.40"/>
    <junction id="south_start" type="dead_end" x="0.00" y="-210.40" incLanes="" intLanes="" shape="0.00,-210.40 6.40,-210.40"/>
    <junction id="west_end" type="dead_end" x="-60.40" y="0.00" incLanes="west_out_0 west_out_1" intLanes="" shape="-60.40,6.40 -60.40,0.00"/>
    <junction id="west_start" type="dead_end" x="-210.40" y="0.00" incLanes="" intLanes="" shape="-210.40,0.00 -210.40,-6.40"/>

    <junction id=":centre_12_0" type="internal" x="2.04" y="1.02" incLanes=":centre_2_0 south_in_0" intLanes=":centre_4_0 :centre_5_0 :centre_6_0 :centre_7_0 :centre_10_0 :centre_11_0"/>
    <junction id=":centre_13_0" type="internal" x="1.02" y="-2.04" incLanes=":centre_5_0 west_in_0" intLanes=":centre_1_0 :centre_2_0 :centre_7_0 :centre_8_0 :centre_9_0 :centre_10_0"/>
    <junction id=":centre_14_0" type="internal" x="-2.04" y="-1.02" incLanes=":centre_8_0 north_in_0" intLanes=":centre_0_0 :centre_1_0 :centre_4_0 :centre_5_0 :centre_10_0 :centre_11_0"/>
    <junction id=":centre_15_0" type="internal" x="-1.02" y="2.04" incLanes=":centre_11_0 east_in_0" intLanes=":centre_1_0 :centre_2_0 :centre_3_0 :centre_4_0 :centre_7_0 :centre_8_0"/>

    <connection from="east_in" to="north_out" fromLane="0" toLane="0" via=":centre_3_0" tl="centre" linkIndex="3" dir="r" state="o"/>
    <connection from="east_in" to="west_out" fromLane="0" toLane="0" via=":centre_4_0" tl="centre" linkIndex="4" dir="s" state="o"/>
    <connection from="east_in" to="south_out" fromLane="1" toLane="1" via=":centre_5_0" tl="centre" linkIndex="5" dir="l" state="o"/>
    <connection from="north_in" to="west_out" fromLane="0" toLane="0" via=":centre_0_0" tl="centre" linkIndex="0" dir="r" state="O"/>
    <connection from="north_in" to="south_out" fromLane="0" toLane="0" via=":centre_1_0" tl="centre" linkIndex="1" dir="s" state="O"/>
    <connection from="north_in" to="east_out" fromLane="1" toLane="1" via=":centre_2_0" tl="centre" linkIndex="2" dir="l" state="o"/>
    <connection from="south_in" to="east_out" fromLane="0" toLane="0" via=":centre_6_0" tl="centre" linkIndex="6" dir="r" state="O"/>
    <connection from="south_in" to="north_out" fromLane="0" toLane="0" via=":centre_7_0" tl="centre" linkIndex="7" dir="s" state="O"/>
    <connection from="south_in" to="west_out" fromLane="1" toLane="1" via=":centre_8_0" tl="centre" linkIndex="8" dir="l" state="o"/>
    <connection from="west_in" to="south_out" fromLane="0" toLane="0" via=":centre_9_0" tl="centre" linkIndex="9" dir="r" state="o"/>
    <connection from="west_in" to="east_out" fromLane="0" toLane="0" via=":centre_10_0" tl="centre" linkIndex="10" dir="s" state="o"/>
    <connection from="west_in" to="north_out" fromLane="1" toLane="1" via=":centre_11_0" tl="centre" linkIndex="11" dir="l" state="o"/>

    <connection from=":centre_0" to="west_out" fromLane="0" toLane="0" dir="r" state="M"/>
    <connection from=":centre_1" to="south_out" fromLane="0" toLane="0" dir="s" state="M"/>
    <connection from=":centre_2" to="east_out" fromLane="0" toLane="1" via=":centre_12_0" dir="l" state="m"/>
    <connection from=":centre_12" to="east_out" fromLane="0" toLane="1" dir="l" state="M"/>
    <connection from=":centre_3" to="north_out" fromLane="0" toLane="0" dir="r" state="M"/>
    <connection from=":centre_4" to="west_out" fromLane="0" toLane="0" dir="s" state="M"/>
    <connection from=":centre_5" to="south_out" fromLane="0" toLane="1" via=":centre_13_0" dir="l" state="m"/>
    <connection from=":centre_13" to="south_out" fromLane="0" toLane="1" dir="l" state="M"/>
    <connection from=":centre_6" to="east_out" fromLane="0" toLane="0" dir="r" state="M"/>
    <connection from=":centre_7" to="north_out" fromLane="0" toLane="0" dir="s" state="M"/>
    <connection from=":centre_8" to="west_out" fromLane="0" toLane="1" via=":centre_14_0" dir="l" state="m"/>
    <connection from=":centre_14" to="west_out" fromLane="0" toLane="1" dir="l" state="M"/>
    <connection from=":centre_9" to="south_out" fromLane="0" toLane="0" dir="r" state="M"/>
    <connection from=":centre_10" to="east_out" fromLane="0" toLane="0" dir="s" state="M"/>
    <connection from=":centre_11" to="north_out" fromLane="0" toLane="1" via=":centre_15_0" dir="l" state="m"/>
    <connection from=":centre_15" to="north_out" fromLane="0" toLane="1" dir="l" state="M"/>

</net>
